// Package redact decides what may be shown of AWS's words, which can repeat any value that a stack was given.
// They arrive as a Text, and only a Redactor turns one into a string.
package redact

import (
	"errors"
	"regexp"
	"strings"
)

// Withheld stands in for a reason that may repeat a secret which this process never saw.
const Withheld = "the reason is withheld, as it may repeat an earlier value of a Secret; read it in CloudFormation"

const redacted = "[redacted]"

// Text is something that AWS said.
type Text struct{ raw string }

// Seal wraps AWS's words.
func Seal(raw string) Text { return Text{raw} }

// String keeps the words out of anything that is formatted by mistake.
func (Text) String() string { return redacted }

// SaysNotFound reports whether it is a resource's failure with the error code NotFound.
func (t Text) SaysNotFound() bool {
	return strings.HasSuffix(strings.TrimSpace(t.raw), "HandlerErrorCode: NotFound)")
}

// SealedError is an error whose own text leaves out AWS's words.
type SealedError interface {
	error
	Sealed() Text
}

var stock = regexp.MustCompile(`^(|User Initiated|Resource \w+ cancell?ed|Update successful\. One or more resources could not be deleted\.)$`)

// IsStock reports whether a reason is one of CloudFormation's fixed phrases, which repeat no input.
func IsStock(reason string) bool { return stock.MatchString(reason) }

// Redactor removes one object's secrets. The zero value is for calls that concern no object.
type Redactor struct {
	// replacements pairs each spelling of a secret with what stands in for it.
	replacements []string
	// withhold is true if the stack may hold secrets that this process does not know.
	withhold bool
}

// Scrub replaces the known secrets in a text of the operator's own.
func (r Redactor) Scrub(text string) string {
	if len(r.replacements) == 0 {
		return text
	}
	return strings.NewReplacer(r.replacements...).Replace(text)
}

// Reason returns what a stack or resource said, which may repeat secrets older than the current ones.
func (r Redactor) Reason(t Text) string {
	switch {
	case IsStock(t.raw):
		return t.raw
	case r.withhold:
		return Withheld
	}
	return r.Scrub(t.raw)
}

// Error returns an error's text with AWS's answer in it. An answer repeats only what its own call sent.
func (r Redactor) Error(err error) string {
	text := err.Error()
	if sealed, ok := errors.AsType[SealedError](err); ok && sealed.Sealed().raw != "" {
		text = strings.Replace(text, sealed.Error(), sealed.Error()+": "+sealed.Sealed().raw, 1)
	}
	return r.Scrub(text)
}
