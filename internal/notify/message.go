package notify

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/internal/stack"
)

// errGarbage says nothing of the body, which can hold secrets.
var errGarbage = errors.New("not a CloudFormation notification")

var statusFormat = regexp.MustCompile(`^[A-Z]+(_[A-Z]+){1,6}$`)

// trailing are the fields that come after the free text. For them the last match counts and for the others
// the first, so that a reason which imitates a field cannot change one.
var trailing = map[string]bool{"ResourceType": true, "DetailedStatus": true, "ClientRequestToken": true}

// Parse reads a CloudFormation notification, bare or in its SNS envelope.
func Parse(body string) (stack.Event, error) {
	if strings.HasPrefix(strings.TrimSpace(body), "{") {
		var envelope struct{ Message string }
		if json.Unmarshal([]byte(body), &envelope) != nil {
			return stack.Event{}, errGarbage
		}
		body = envelope.Message
	}
	fields := split(strings.TrimSpace(body))
	e := stack.Event{
		ID: fields["EventId"], StackID: fields["StackId"], LogicalID: fields["LogicalResourceId"], Type: fields["ResourceType"],
		Status: stack.Status(fields["ResourceStatus"]), Reason: redact.Seal(fields["ResourceStatusReason"]),
		Token: fields["ClientRequestToken"], Detail: fields["DetailedStatus"], IsNote: stack.IsNote(fields["ResourceStatusReason"]),
	}
	_, name, ok := stack.ParseID(e.StackID)
	if !ok || len(e.Status) > 64 || !statusFormat.MatchString(string(e.Status)) {
		return stack.Event{}, errGarbage
	}
	// A message without a usable time is still worth a look at its stack.
	e.Time, _ = time.Parse(time.RFC3339Nano, fields["Timestamp"])
	physical := fields["PhysicalResourceId"]
	e.OfStack = e.Type == "AWS::CloudFormation::Stack" && (physical == e.StackID || physical == "" && e.LogicalID == name)
	return e, nil
}

// split cuts Key='value' lines. Values are not escaped, and can hold quotes and newlines.
func split(text string) map[string]string {
	fields := make(map[string]string, 16)
	key, rest := cutKey(text)
	if key == "" {
		_, key, rest = cutValue(text)
	}
	for key != "" {
		value, nextKey, nextRest := cutValue(rest)
		if value == "null" || value == "None" {
			value = ""
		}
		if _, seen := fields[key]; !seen || trailing[key] {
			fields[key] = value
		}
		key, rest = nextKey, nextRest
	}
	return fields
}

// cutKey returns the key that text starts with, if it does, and the rest from the opening quote on.
func cutKey(text string) (key, rest string) {
	end := strings.IndexFunc(text, func(r rune) bool { return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
	if end <= 0 || !strings.HasPrefix(text[end:], "='") {
		return "", ""
	}
	return text[:end], text[end+1:]
}

// cutValue returns the value that text starts with, and cutKey of what follows. A value ends at a quote that is followed by
// a line with a key.
func cutValue(text string) (value, key, rest string) {
	for end := 0; end < len(text); end++ {
		if text[end] != '\'' {
			continue
		}
		if line, ok := strings.CutPrefix(strings.TrimPrefix(text[end+1:], "\r"), "\n"); ok {
			if key, rest = cutKey(line); key != "" {
				return text[min(1, end):end], key, rest
			}
		}
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "'"), "'"), "", ""
}
