package model

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/template"
)

// textOf returns a scalar as a parameter's value, a list comma-joined, and a structure as JSON.
func textOf(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case []any:
		texts := make([]string, len(v))
		for i, item := range v {
			texts[i] = textOf(item)
		}
		return strings.Join(texts, ",")
	}
	return canonical(value)
}

// canonical returns the JSON of a value that was normalised, and so is JSON.
func canonical(value any) string {
	n, _ := template.FromValue(value)
	return n.JSON()
}

// shortHash is part of logical IDs, so it must not change.
func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}

// splitList reads "a, b" as a list, and skips empty members.
func splitList(text string) []any {
	items := []any{}
	for member := range strings.SplitSeq(text, ",") {
		if member = strings.TrimSpace(member); member != "" {
			items = append(items, member)
		}
	}
	return items
}

// parseText converts an output, or the value of a ConfigMap or Secret, to a field's type. No error quotes it.
func parseText(f *Field, text string) (any, error) {
	trimmed := strings.TrimSpace(text)
	switch {
	case f.Type == String:
		return text, nil
	case trimmed == "":
		return nil, nil
	case f.Type.IsScalar():
		return parseScalar(f.Type, trimmed)
	case f.Items != nil && f.Items.Type.IsScalar() && trimmed[0] != '[' && !strings.HasPrefix(trimmed, "- "):
		items := splitList(text)
		for i, item := range items {
			var err error
			if items[i], err = parseText(f.Items, textOf(item)); err != nil {
				return nil, errors.New("has an item that " + err.Error())
			}
		}
		return items, nil
	case f.Type == Any && trimmed[0] != '[' && trimmed[0] != '{':
		return text, nil
	}
	if docs, err := template.Read("", []byte(text)); err == nil && len(docs) == 1 {
		if n, err := template.Convert("", docs[0]); err == nil {
			return n.Value(), nil
		}
	}
	return nil, errors.New("must be JSON or YAML")
}

func parseScalar(t Type, text string) (any, error) {
	if lower := strings.ToLower(text); lower == "true" || lower == "false" {
		return scalarOf(t, lower == "true")
	}
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return scalarOf(t, i)
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		return scalarOf(t, f)
	}
	return scalarOf(t, text)
}
