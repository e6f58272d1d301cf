package digest

import "strings"

// A values hash leaves out what equals a default, so it moves when a model's defaults do. An origin does not: it
// hashes the object's generation and all that the object reads.

// WithOrigin returns inputs with an origin: a hash of those parts, a dot, and one of the defaults that its values left out.
func WithOrigin(inputs, defaults string, parts ...string) string {
	return join(TemplateOf(inputs), Of(parts...)[:16]+"."+Of(defaults)[:8], ValuesOf(inputs))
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
	origin := OriginOf(current)
	read, defaults, _ := strings.Cut(origin, ".")
	switch oldRead, oldDefaults, _ := strings.Cut(OriginOf(recorded), "."); {
	case recorded == "" || origin == "":
	case SameValues(recorded, current) && (oldRead == read || oldDefaults == defaults || oldDefaults == ""):
		return join(TemplateOf(recorded), origin, ValuesOf(recorded))
	case SameValues(recorded, current):
		// Both have moved, as when an edit that is still to be sent chose what is now the default.
		return join(TemplateOf(recorded), OriginOf(recorded), "edited-"+ValuesOf(recorded))
	case oldRead == read:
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
