package redact

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws-operator/aws-operator/internal/digest"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	// keptVersions covers what a stack runs, what is being sent, and edits made meanwhile.
	keptVersions = 8
	// minLine is the shortest line of a multi-line secret that is scrubbed on its own.
	minLine = 4
)

// Secrets is what this process knows of one object's secrets. The zero value is ready to use.
type Secrets struct {
	mu       sync.Mutex
	versions []version
	// knownSince is since when every secret in the stack has been among the versions.
	knownSince time.Time
	// outdated is a stack version that somebody else has updated, so that status.applied proves nothing while it has that.
	outdated string
}

type version struct {
	valuesHash string
	spellings  []string
}

// Remember notes the secrets behind a values hash. It must be called before they are sent.
func (s *Secrets) Remember(valuesHash string, secrets []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.knows(valuesHash) {
		s.versions = append(s.versions[max(0, len(s.versions)+1-keptVersions):], version{valuesHash, spellings(secrets)})
	}
}

func (s *Secrets) knows(inputs string) bool {
	return !digest.HoldsSecrets(inputs) || slices.ContainsFunc(s.versions, func(v version) bool { return digest.SameValues(v.valuesHash, inputs) })
}

// MarkKnown notes when status first proves that the stack holds no secrets but remembered ones. Any that it gets
// from then on pass through this process.
func (s *Secrets) MarkKnown(status *v1alpha1.ObjectStatus, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch attempt, applied := status.Attempt, status.Applied; {
	case status.Kept.HasSecrets():
		s.knownSince = time.Time{}
	case !s.knownSince.IsZero(), attempt != nil && !s.knows(attempt.Inputs):
	case attempt != nil && attempt.Operation == v1alpha1.OperationCreate && status.StackID != "" && attempt.StartedAt != nil:
		s.knownSince = attempt.StartedAt.Time
	case applied != nil && applied.Digest != "" && applied.StackVersion != s.outdated && s.knows(applied.Inputs) && followsApplied(status):
		s.knownSince = now
	}
}

// followsApplied reports whether nothing but the object's own update has changed the stack since status.applied.
func followsApplied(status *v1alpha1.ObjectStatus) bool {
	a := status.Attempt
	if a == nil {
		return status.StackVersion == status.Applied.StackVersion
	}
	return (a.Operation == v1alpha1.OperationUpdate || a.Operation == v1alpha1.OperationPlan) &&
		(a.StackVersion == status.Applied.StackVersion || status.StackVersion == status.Applied.StackVersion)
}

// MarkUnknown notes that the object has another stack now, which somebody else may have given secrets.
func (s *Secrets) MarkUnknown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.knownSince = time.Time{}
}

// MarkChanged notes that somebody else has updated the stack since applied was recorded.
func (s *Secrets) MarkChanged(applied *v1alpha1.Applied) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.knownSince, s.outdated = time.Time{}, applied.StackVersion
}

// Redactor returns the redactor for what AWS said at some time. expected says that the stack may hold secrets
// even though status shows none.
func (s *Secrets) Redactor(status *v1alpha1.ObjectStatus, expected bool, at time.Time) Redactor {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := Redactor{withhold: status.Kept.HasSecrets() || (expected || status.HeldSecrets) && (s.knownSince.IsZero() || at.Before(s.knownSince)) ||
		status.Attempt != nil && !s.knows(status.Attempt.Inputs) || status.Applied != nil && !s.knows(status.Applied.Inputs)}
	var all []string
	for _, v := range s.versions {
		all = append(all, v.spellings...)
	}
	// The longest goes first, or a secret that starts with another would be left half visible.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	for _, spelling := range all {
		r.replacements = append(r.replacements, spelling, redacted)
	}
	return r
}

// ForPlan returns the redactor for the values in a plan; ok is false if either side of it can hold a secret.
// inputs are the plan's, and masked says whether the stack, at that version, has NoEcho parameters.
func ForPlan(status *v1alpha1.ObjectStatus, inputs, stackVersion string, masked bool) (r Redactor, ok bool) {
	applied := status.Applied
	recorded := applied != nil && applied.Digest != "" && applied.StackVersion == stackVersion && !status.Kept.HasSecrets()
	r.withhold = digest.HoldsSecrets(inputs) || applied != nil && digest.HoldsSecrets(applied.Inputs) || masked && !recorded
	return r, !r.withhold
}

// escapeQuotes is JSON as most encoders write it; Go's own also escapes <, > and &.
var escapeQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// spellings lists the forms in which AWS may repeat a value.
func spellings(secrets []string) []string {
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
