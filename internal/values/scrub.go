package values

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Withheld stands in for a reason that may repeat a secret which this process never saw.
const Withheld = "the reason is withheld, as it may repeat an earlier value of a Secret; read it in CloudFormation"

const (
	redacted = "[redacted]"
	// keptVersions covers what a stack runs, what is being sent, and edits made meanwhile.
	keptVersions = 8
	// minLine is the shortest line of a multi-line secret that is scrubbed on its own.
	minLine = 4
)

// Scrubber removes objects' secret values from what AWS says. The zero value is ready to use.
type Scrubber struct {
	mu    sync.Mutex
	known map[object.Key][]secretSet
}

type secretSet struct {
	inputs string
	forms  []string
}

// Remember notes the secrets behind an inputs hash. It must be called before they are sent.
func (s *Scrubber) Remember(key object.Key, inputs string, secrets []string) {
	if len(secrets) == 0 {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.known == nil {
		s.known = map[object.Key][]secretSet{}
	}
	sets := s.known[key]
	if !slices.ContainsFunc(sets, func(set secretSet) bool { return set.inputs == inputs }) {
		s.known[key] = append(sets[max(0, len(sets)+1-keptVersions):], secretSet{inputs, forms(secrets)})
	}
}

// Forget drops what is known of an object.
func (s *Scrubber) Forget(key object.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.known, key)
}

// escapeQuotes is JSON as most encoders write it; Go's own also escapes <, > and &.
var escapeQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// forms lists the spellings in which AWS may repeat a value.
func forms(secrets []string) []string {
	var all []string
	for _, secret := range secrets {
		pieces := []string{secret, strings.TrimSpace(secret)}
		for line := range strings.Lines(secret) {
			if line = strings.TrimSpace(line); len(line) >= minLine {
				pieces = append(pieces, line)
			}
		}
		for _, piece := range pieces {
			quoted, _ := json.Marshal(piece)
			all = append(all, piece, string(quoted[1:len(quoted)-1]), escapeQuotes.Replace(piece),
				url.QueryEscape(piece), base64.StdEncoding.EncodeToString([]byte(piece)))
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(form string) bool { return form == "" })
}

// Scrub replaces every remembered secret of the object.
func (s *Scrubber) Scrub(key object.Key, text string) string {
	s.mu.Lock()
	var all []string
	for _, set := range s.known[key] {
		all = append(all, set.forms...)
	}
	s.mu.Unlock()
	if len(all) == 0 {
		return text
	}
	// The longest goes first, or a secret that starts with another would be left half visible.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	pairs := make([]string, 0, 2*len(all))
	for _, form := range all {
		pairs = append(pairs, form, redacted)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Reason scrubs a reason that a resource gave. It withholds it whole if the stack may hold secrets that are
// not remembered: those of a Secret that changed while the operator was not running.
func (s *Scrubber) Reason(key object.Key, status *v1alpha1.ObjectStatus, text string) string {
	switch {
	case stack.StockReason(text):
		return text
	case status.Attempt != nil && s.unknown(key, status.Attempt.Inputs), status.Applied != nil && s.unknown(key, status.Applied.Inputs):
		return Withheld
	}
	return s.Scrub(key, text)
}

func (s *Scrubber) unknown(key object.Key, inputs string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return stack.HoldsSecrets(inputs) && !slices.ContainsFunc(s.known[key], func(set secretSet) bool { return set.inputs == inputs })
}
