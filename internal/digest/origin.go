package digest

import "strings"

// A values hash leaves out what equals a default, so it moves when a model's defaults do. An origin does not: it
// hashes the object's generation and all that the object reads.

// WithOrigin returns inputs with the hash of those parts as its origin.
func WithOrigin(inputs string, parts ...string) string {
	return join(TemplateOf(inputs), Of(parts...)[:16], ValuesOf(inputs))
}

// OriginOf returns the origin of an inputs string, or "".
func OriginOf(inputs string) string {
	head, _, _ := strings.Cut(inputs, ":")
	_, origin, _ := strings.Cut(head, "@")
	return origin
}

// Realign returns recorded inputs in the terms of the current ones, if either hash shows that the user has changed
// nothing between them. The template hash stays.
func Realign(recorded, current string) string {
	switch origin := OriginOf(current); {
	case recorded == "" || origin == "":
	case SameValues(recorded, current):
		return join(TemplateOf(recorded), origin, ValuesOf(recorded))
	case OriginOf(recorded) == origin:
		return join(TemplateOf(recorded), origin, ValuesOf(current))
	}
	return recorded
}

func join(templateHash, origin, values string) string {
	if origin != "" {
		templateHash += "@" + origin
	}
	return templateHash + ":" + values
}
