package stack

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
)

// Content is what a create or update sends.
type Content struct {
	Body         string
	URL          string
	Parameters   map[string]string
	Tags         map[string]string
	Capabilities []string
}

// MaxInlineBody is the largest template, in bytes, that CloudFormation takes without a bucket.
const MaxInlineBody = 51200

// Digest hashes the content. The parameters named in secretParameters are left out, and secretVersions
// (each Secret's UID and version) stands in for them, so that status gives nothing to guess a password from.
func (c Content) Digest(secretParameters []string, secretVersions map[string]string) string {
	parameters := maps.Clone(c.Parameters)
	for _, name := range secretParameters {
		parameters[name] = ""
	}
	parts := []string{c.Body, c.URL, hashMap(parameters), hashMap(c.Tags), hashMap(secretVersions)}
	return hash(append(parts, slices.Sorted(slices.Values(c.Capabilities))...)...)
}

// secretMark ends the inputs hash of anything that was fed from a Secret.
const secretMark = "+secret"

// Inputs hashes what the user chose. If it holds still while the digest moves, an upgrade moved the digest.
func Inputs(tags, secretVersions map[string]string, values ...string) string {
	sum := hash(hashMap(tags), hashMap(secretVersions), hash(values...))
	if len(secretVersions) > 0 {
		sum += secretMark
	}
	return sum
}

// WithRecipe stamps an inputs hash with a hash of the model that rendered them, in place of any earlier stamp.
func WithRecipe(inputs, recipe string) string { return recipe + ":" + choicesOf(inputs) }

// Recipe hashes a model's template.
func Recipe(template string) string { return hash(template)[:12] }

// SameChoices reports whether two inputs hashes cover the same values, whichever models rendered them.
func SameChoices(a, b string) bool { return choicesOf(a) == choicesOf(b) }

func choicesOf(inputs string) string { return inputs[strings.IndexByte(inputs, ':')+1:] }

func recipeOf(inputs string) string { return inputs[:strings.IndexByte(inputs, ':')+1] }

// HoldsSecrets reports whether an inputs hash covers a Secret.
func HoldsSecrets(inputs string) bool { return strings.HasSuffix(inputs, secretMark) }

func hashMap(m map[string]string) string {
	parts := make([]string, 0, 2*len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		parts = append(parts, key, m[key])
	}
	return hash(parts...)
}

// hash puts each part's length before it, so that no two lists of parts give the same bytes.
func hash(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		h.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		h.Write([]byte(part))
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}
