package v1alpha1

import (
	"encoding/json"
	"fmt"
	"strings"
)

// StringList is a list that a manifest may also give as one comma-joined string. It is always written as a list.
type StringList []string

// UnmarshalJSON accepts a list of strings, or a string such as "a, b".
func (l *StringList) UnmarshalJSON(data []byte) error {
	var joined string
	if json.Unmarshal(data, &joined) != nil {
		if err := json.Unmarshal(data, (*[]string)(l)); err != nil {
			return fmt.Errorf("want a list of strings or one comma-joined string: %w", err)
		}
		return nil
	}
	*l = nil
	for item := range strings.SplitSeq(joined, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}
