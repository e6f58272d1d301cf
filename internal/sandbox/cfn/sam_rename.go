package cfn

import (
	"cmp"
	"strings"
)

// renameAll copies a template, with each mention of a renamed resource following it.
func (x *samExpansion) renameAll(doc fields) fields {
	out := object(x.rename(doc))
	for _, body := range object(out["Resources"]) {
		switch needs := object(body)["DependsOn"].(type) {
		case string:
			object(body)["DependsOn"] = cmp.Or(x.renamed[needs], needs)
		case []any:
			for i, need := range needs {
				if id := x.renamed[Text(need)]; id != "" {
					needs[i] = id
				}
			}
		}
	}
	return out
}

// rename copies a value, with each Ref, Fn::GetAtt and Fn::Sub of a renamed resource following it.
func (x *samExpansion) rename(v any) any {
	switch v := v.(type) {
	case []any:
		out := make([]any, len(v))
		for i, item := range v {
			out[i] = x.rename(item)
		}
		return out
	case fields:
		out := make(fields, len(v))
		for key, item := range v {
			out[key] = x.rename(item)
		}
		switch name, arg, _ := intrinsic(out); {
		case name == "Ref" && x.renamed[Text(arg)] != "":
			out[name] = x.renamed[Text(arg)]
		case name == "Fn::GetAtt":
			if id, attribute, renamed := strings.Cut(x.renameInAttribute(strings.Join(Strings(arg), ".")), "."); renamed {
				return getAtt(id, attribute)
			}
		case name == "Fn::Sub":
			out[name] = x.renameInSub(arg)
		}
		return out
	}
	return v
}

func (x *samExpansion) renameInSub(arg any) any {
	switch arg := arg.(type) {
	case string:
		return subVariable.ReplaceAllStringFunc(arg, func(variable string) string {
			name := variable[2 : len(variable)-1]
			return "${" + cmp.Or(x.renamed[name], x.renameInAttribute(name), name) + "}"
		})
	case []any:
		if len(arg) > 0 {
			arg[0] = x.renameInSub(arg[0])
		}
	}
	return arg
}

// renameInAttribute returns RESOURCE.ATTRIBUTE with the resource's new ID, or "" if it has none.
func (x *samExpansion) renameInAttribute(name string) string {
	if dot := strings.LastIndexByte(name, '.'); dot >= 0 && x.renamed[name[:dot]] != "" {
		return x.renamed[name[:dot]] + name[dot:]
	}
	return ""
}
