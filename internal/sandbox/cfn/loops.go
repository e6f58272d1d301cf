package cfn

import (
	"maps"
	"regexp"
	"strings"
)

const loopPrefix = "Fn::ForEach::"

var nonAlphanumeric = regexp.MustCompile(`[^A-Za-z0-9]`)

func hasLoop(v any) bool {
	for key, item := range object(v) {
		if strings.HasPrefix(key, loopPrefix) || hasLoop(item) {
			return true
		}
	}
	return false
}

// unroll replaces the instance's template with one in which every Fn::ForEach is written out.
func (in *Instance) unroll() error {
	e := &evaluator{Instance: in}
	doc := object(e.expand(in.doc, map[string]string{}))
	if e.err != nil {
		return e.err
	}
	var err error
	in.Template, err = build(in.Body, doc)
	return err
}

func (e *evaluator) expand(v any, bound map[string]string) any {
	switch v := v.(type) {
	case string:
		for name, value := range bound {
			v = strings.ReplaceAll(v, "${"+name+"}", value)
			v = strings.ReplaceAll(v, "&{"+name+"}", nonAlphanumeric.ReplaceAllString(value, ""))
		}
		return v
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = e.expand(item, bound)
		}
		return out
	case map[string]any:
		if value, ok := bound[Text(v["Ref"])]; ok {
			return value
		}
		out := map[string]any{}
		for key, item := range v {
			if strings.HasPrefix(key, loopPrefix) {
				e.loop(item, bound, out)
			} else {
				out[Text(e.expand(key, bound))] = e.expand(item, bound)
			}
		}
		return out
	}
	return v
}

func (e *evaluator) loop(arg any, outer map[string]string, out map[string]any) {
	args, _ := arg.([]any)
	if len(args) != 3 || Text(args[0]) == "" {
		e.fail("Fn::ForEach requires an identifier, a collection and a fragment")
		return
	}
	items, _ := e.list("Fn::ForEach", e.expand(args[1], outer))
	bound := maps.Clone(outer)
	for _, item := range items {
		bound[Text(args[0])] = Text(item)
		maps.Copy(out, object(e.expand(args[2], bound)))
		if len(out) > 500 {
			e.fail("Fn::ForEach makes more than 500 entries")
		}
		if e.err != nil {
			return
		}
	}
}
