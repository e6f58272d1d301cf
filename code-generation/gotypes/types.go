package gotypes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
)

// shape is how a Go type holds its value, which decides how it is copied.
type shape int

const (
	plain   shape = iota // assignment copies it
	named                // it has DeepCopyInto
	pointer              // to element
	slice                // of element
	mapping              // from strings to element
)

type goType struct {
	shape   shape
	Name    string
	element *goType
}

func pointerTo(t *goType) *goType { return &goType{shape: pointer, Name: "*" + t.Name, element: t} }

// structType is a declaration to print.
type structType struct {
	Name, Doc string
	Members   []member
}

type member struct {
	Name, Doc, Tag string
	Type           *goType
}

// names hands out the identifiers of one scope.
type names map[string]bool

// claim returns the wanted name, or numbers it when it is taken.
func (n names) claim(wanted string) string {
	name := wanted
	for i := 2; n[name]; i++ {
		name = fmt.Sprint(wanted, i)
	}
	n[name] = true
	return name
}

// builder collects the struct types of one kind.
type builder struct {
	kind string
	// shared qualifies the types that all kinds share.
	shared  string
	taken   names
	structs []*structType
}

func (b *builder) spec(m *model.Model) {
	spec := b.declare(m.Kind+"Spec", "is the spec of a "+m.Kind+".", m.Kind, m.Spec)
	text := &goType{Name: "string"}
	schema := crd.For(m).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	for _, common := range []struct {
		name string
		t    *goType
	}{
		{"stack", pointerTo(&goType{shape: named, Name: b.shared + "StackOptions"})},
		{"cloudFormationTemplateName", text},
		{"cloudFormationTemplateNamespace", text},
		{"rollbackCount", pointerTo(&goType{Name: "int64"})},
	} {
		if property, ok := schema.Properties[common.name]; ok {
			spec.Members = append(spec.Members, newMember(model.Capitalize(common.name), common.name, property.Description, common.t))
		}
	}
}

// declare adds the struct of an object. The types below it get names that start with prefix.
func (b *builder) declare(name, doc, prefix string, object *model.Field) *structType {
	s := &structType{Name: name, Doc: name + " " + doc}
	b.structs = append(b.structs, s)
	members := names{"DeepCopy": true, "DeepCopyInto": true}
	if object.Path == "" {
		for _, reserved := range model.ReservedFields {
			members.claim(model.Capitalize(reserved))
		}
	}
	for _, f := range object.Fields {
		if f.Inline() {
			exported := members.claim(exportedName(f.Name))
			s.Members = append(s.Members, newMember(exported, f.Name, memberDoc(f), b.memberType(f, prefix+exported)))
		}
	}
	return s
}

func newMember(name, jsonName, doc string, t *goType) member {
	omit := "omitempty"
	if t.shape == slice || t.shape == mapping {
		// An empty list replaces a default, so it must differ from a nil one.
		omit = "omitzero"
	}
	return member{Name: name, Doc: doc, Type: t, Tag: fmt.Sprintf("`json:\"%s,%s\"`", jsonName, omit)}
}

func memberDoc(f *model.Field) string {
	doc := strings.TrimSpace(f.Description)
	if doc != "" && !strings.HasSuffix(doc, ".") {
		doc += "."
	}
	if f.Required {
		doc += " Required."
	}
	if f.Immutable {
		doc += " Immutable."
	}
	return doc
}

// memberType uses a pointer wherever the zero value would mean something other than unset. Required fields are
// no exception, since valuesFrom may fill them.
func (b *builder) memberType(f *model.Field, name string) *goType {
	t := b.valueType(f, name)
	if t.shape == slice || t.shape == mapping || f.Type == model.String && !f.AllowEmpty {
		return t
	}
	return pointerTo(t)
}

func (b *builder) valueType(f *model.Field, name string) *goType {
	switch f.Type {
	case model.String:
		return &goType{Name: "string"}
	case model.Integer:
		return &goType{Name: "int64"}
	case model.Number:
		return &goType{Name: "float64"}
	case model.Boolean:
		return &goType{Name: "bool"}
	case model.StringList:
		return &goType{shape: slice, Name: b.shared + "StringList", element: &goType{Name: "string"}}
	case model.List:
		element := b.valueType(f.Items, name+"Item")
		return &goType{shape: slice, Name: "[]" + element.Name, element: element}
	case model.Map:
		element := b.valueType(f.Values, name+"Value")
		return &goType{shape: mapping, Name: "map[string]" + element.Name, element: element}
	case model.Object:
		unique := b.taken.claim(name)
		b.declare(unique, fmt.Sprintf("is spec.%s of a %s.", f.Path, b.kind), strings.TrimSuffix(name, "Item"), f)
		return &goType{shape: named, Name: unique}
	default:
		return &goType{shape: named, Name: "runtime.RawExtension"}
	}
}

// initialisms are the words that Go spells in capitals.
var initialisms = []string{
	"acl", "acm", "ami", "api", "arn", "aws", "az", "ca", "cidr", "cors", "cpu", "db", "dns", "ebs", "ec2", "ecr", "eks",
	"fifo", "http", "https", "iam", "id", "imds", "ip", "json", "kms", "oidc", "sns", "sqs", "sse", "ssh", "ssl", "ssm",
	"tls", "ttl", "uri", "url", "vpc",
}

var (
	word = regexp.MustCompile(`^[a-z0-9]+|[A-Z][a-z0-9]+`)
	// mixedCase are the words that Go spells neither in capitals nor capitalised.
	mixedCase = map[string]string{"arns": "ARNs", "cidrs": "CIDRs", "ids": "IDs", "ips": "IPs", "ipv4": "IPv4", "ipv6": "IPv6", "urls": "URLs"}
)

// exportedName turns kmsKeyId into KMSKeyID. The names are part of the Go API, so a word may only be added to the
// lists above if no built-in kind has it yet.
func exportedName(name string) string {
	return word.ReplaceAllStringFunc(name, func(w string) string {
		if slices.Contains(initialisms, strings.ToLower(w)) {
			return strings.ToUpper(w)
		}
		return cmp.Or(mixedCase[strings.ToLower(w)], model.Capitalize(w))
	})
}

// Copy returns the statements that unshare a member after the struct has been copied by assignment.
func (m member) Copy() string { return m.Type.unshare("in."+m.Name, "out."+m.Name, 0) }

// unshare returns the statements that make out, which was assigned from in, share no memory with it.
func (t *goType) unshare(in, out string, depth int) string {
	switch t.shape {
	case named:
		return fmt.Sprintf("%s.DeepCopyInto(&%s)\n", in, out)
	case pointer:
		if t.element.shape == named {
			return fmt.Sprintf("%s = %s.DeepCopy()\n", out, in)
		}
		return fmt.Sprintf("if %s != nil {\nvalue := *%s\n%s = &value\n}\n", in, in, out)
	case slice:
		text, i := fmt.Sprintf("%s = slices.Clone(%s)\n", out, in), fmt.Sprint("i", depth)
		if each := t.element.unshare(in+"["+i+"]", out+"["+i+"]", depth+1); each != "" {
			text += fmt.Sprintf("for %s := range %s {\n%s}\n", i, in, each)
		}
		return text
	case mapping:
		text := fmt.Sprintf("%s = maps.Clone(%s)\n", out, in)
		key, value, copied := fmt.Sprint("key", depth), fmt.Sprint("value", depth), fmt.Sprint("copied", depth)
		if each := t.element.unshare(value, copied, depth+1); each != "" {
			text += fmt.Sprintf("for %s, %s := range %s {\nvar %s %s\n%s%s[%s] = %s\n}\n", key, value, in, copied, t.element.Name, each, out, key, copied)
		}
		return text
	default:
		return ""
	}
}
