package emit

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

func fieldRows(spec *model.Field) (rows [][]string) {
	spec.Walk(func(f *model.Field) {
		if f.Name == "" || f.From != nil {
			return
		}
		notes := append([]string{sentence(f.Description)}, fieldNotes(f)...)
		for _, element := range []*model.Field{f.Items, f.Values} {
			if element == nil {
				continue
			}
			if each := fieldNotes(element); len(each) > 0 {
				notes = append(append(notes, "For each entry:"), each...)
			}
		}
		rows = append(rows, []string{code(f.Path), typeName(f), defaultOf(f), strings.TrimSpace(strings.Join(notes, " "))})
	})
	return rows
}

func typeName(f *model.Field) string {
	switch f.Type {
	case model.List:
		return "list of " + typeName(f.Items)
	case model.Map:
		return "map of " + typeName(f.Values)
	case model.StringList:
		return "list of string, or one comma-joined string"
	case model.FreeObject:
		return "free-form object"
	}
	if f.Secret {
		return "secret"
	}
	return string(f.Type)
}

func defaultOf(f *model.Field) string {
	switch {
	case f.Required:
		return "**required**"
	case f.Secret && f.Default != nil:
		return "set in the model"
	case f.Default != nil:
		return code(template.JSONOf(f.Default))
	case f.DefaultFrom == "object.name":
		return "the object's name"
	case f.DefaultFrom == "object.clusterName":
		return "the operator's cluster"
	case f.DefaultFrom != "":
		return "computed"
	case f.Driver == model.DriverFills:
		return "looked up"
	}
	return ""
}

// fieldNotes returns a sentence for each keyword that limits what may be typed.
func fieldNotes(f *model.Field) []string {
	note := func(applies bool, text string) string {
		if !applies {
			return ""
		}
		return text
	}
	choices := make([]string, len(f.Enum))
	for i, choice := range f.Enum {
		choices[i] = template.JSONOf(choice)
	}
	notes := []string{
		note(f.Secret, "Fill it with a `secretKeyRef` in `stack.valuesFrom`."),
		refNote(f.Ref),
		reachNote(f),
		note(len(choices) > 0, "One of "+codeList(choices)+"."),
		numberNote(f),
		sizeNote(f.MinLength, f.MaxLength, "character", "characters"),
		sizeNote(f.MinItems, f.MaxItems, "item", "items"),
		sizeNote(f.MinProperties, f.MaxProperties, "key", "keys"),
		note(f.UniqueItems, "No item twice."),
		note(len(f.Key) > 0, "Items are identified by "+codeList(f.Key)+"."),
		note(f.Format != "", "Format: "+prose(f.Format)+"."),
		note(f.Pattern != "", "Matches "+code(f.Pattern)+"."),
		note(f.KeyPattern != "", "Keys match "+code(f.KeyPattern)+"."),
		note(f.Pattern == "" && f.ParameterPattern != "", "CloudFormation checks that it matches "+code(f.ParameterPattern)+"."),
		note(f.ProtectsDeletion, "**Holds deletion** while true."),
		note(f.Immutable, "**Immutable.**"),
	}
	return slices.DeleteFunc(notes, func(text string) bool { return text == "" })
}

const needsPermission = " Under `isolateNamespaces` an ARN or ID must match the namespace's `allow-arns`."

var reachNotes = map[model.Reach]string{
	model.ReachOwn:     "**Reach:** names the stack's own resource.",
	model.ReachUses:    "**Reach:** builds on what it names, which others may share.",
	model.ReachReads:   "**Reach:** reads from what it names." + needsPermission,
	model.ReachWrites:  "**Reach:** writes to what it names." + needsPermission,
	model.ReachChanges: "**Reach:** changes what it names." + needsPermission,
	model.ReachCluster: "**Reach:** acts on that cluster. Under `isolateNamespaces` it must be the operator's.",
	model.ReachGrants:  "**Reach:** grants rights on what it names, which must match the namespace's `allow-arns`.",

	model.ReachDBSnapshot: restoresNote, model.ReachDBClusterSnapshot: restoresNote,
}

const restoresNote = "**Reach:** copies the snapshot's data. It must have the namespace's owner tags, or match its `allow-import`."

// reachNote has nothing to say of a field that can only name an object of the namespace.
func reachNote(f *model.Field) string {
	if f.Ref != nil && !f.Ref.AllowARN {
		return ""
	}
	return reachNotes[f.Reach]
}

func refNote(ref *model.Ref) string {
	if ref == nil {
		return ""
	}
	text := "Names a `" + ref.Kind + "` in the same namespace"
	if ref.AllowARN {
		text += ", or is " + ref.Alternative()
	}
	if ref.When != "" {
		text += ", when " + code(ref.When)
	}
	return text + "."
}

func numberNote(f *model.Field) string {
	var limits []string
	add := func(limit *float64, exclusive bool, inclusiveWords, exclusiveWords string) {
		if limit == nil {
			return
		}
		words := inclusiveWords
		if exclusive {
			words = exclusiveWords
		}
		limits = append(limits, words+" "+strconv.FormatFloat(*limit, 'f', -1, 64))
	}
	add(f.Minimum, f.ExclusiveMinimum, "at least", "above")
	add(f.Maximum, f.ExclusiveMaximum, "at most", "below")
	add(f.MultipleOf, false, "a multiple of", "")
	if len(limits) == 0 {
		return ""
	}
	return model.Capitalize(strings.Join(limits, ", ")) + "."
}

func sizeNote(least, most *int64, one, many string) string {
	count := func(n int64) string {
		if n == 1 {
			return "1 " + one
		}
		return fmt.Sprintf("%d %s", n, many)
	}
	hasLeast := least != nil && *least > 0
	switch {
	case hasLeast && most != nil && *least == *most:
		return "Exactly " + count(*most) + "."
	case hasLeast && most != nil:
		return fmt.Sprintf("%d to %s.", *least, count(*most))
	case hasLeast:
		return "At least " + count(*least) + "."
	case most != nil:
		return "At most " + count(*most) + "."
	}
	return ""
}
