package gotypes

import (
	"fmt"
	"go/format"
	"strings"

	"github.com/aws-operator/aws-operator/code-generation/emit"
)

// This file does without text/template. That package calls methods by name, so the linker would have to keep
// every method of every type in the program, and the running operator would pay for them in memory.

const registerText = `// %s

// Package v1alpha1 holds the Go types of kinds that aws-operator serves from ModelDefinitions.
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	operator %q
)

// SchemeGroupVersion is the group and version of every kind.
var SchemeGroupVersion = operator.SchemeGroupVersion

// schemeBuilder collects the kinds; each one adds itself from its own file.
var schemeBuilder = runtime.NewSchemeBuilder(func(scheme *runtime.Scheme) error {
	metav1.AddToGroupVersion(scheme, SchemeGroupVersion)
	return nil
})

// AddToScheme registers this package's kinds and their lists.
func AddToScheme(scheme *runtime.Scheme) error {
	return schemeBuilder.AddToScheme(scheme)
}
`

// typesText takes the kind and the qualifier of the shared types. ' stands for a backquote.
const typesText = `type %[1]s struct {
	metav1.TypeMeta 'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitzero"'

	Spec %[1]sSpec 'json:"spec"'
	Status %[2]sObjectStatus 'json:"status,omitzero"'
}

// %[1]sList is a list of %[1]s objects.
type %[1]sList struct {
	metav1.TypeMeta 'json:",inline"'
	metav1.ListMeta 'json:"metadata,omitzero"'

	Items []%[1]s 'json:"items"'
}
`

// Each of these takes the name of a type.
const (
	initText = `
func init() {
	schemeBuilder.Register(func(scheme *runtime.Scheme) error {
		scheme.AddKnownTypes(SchemeGroupVersion, &%[1]s{}, &%[1]sList{})
		return nil
	})
}
`
	copyItemsText = `in.ListMeta.DeepCopyInto(&out.ListMeta)
if in.Items != nil {
	out.Items = make([]%s, len(in.Items))
	for i := range in.Items {
		in.Items[i].DeepCopyInto(&out.Items[i])
	}
}
`
	copyObjectText = `
// DeepCopyObject implements runtime.Object.
func (in *%s) DeepCopyObject() runtime.Object {
	if in == nil {
		return nil
	}
	return in.DeepCopy()
}
`
)

// copyText takes the name of a type, and the statements that unshare what an assignment has copied.
const copyText = `
// DeepCopyInto copies the receiver into out.
func (in *%[1]s) DeepCopyInto(out *%[1]s) {
	*out = *in
	%[2]s}

// DeepCopy returns a copy that shares no memory with the receiver.
func (in *%[1]s) DeepCopy() *%[1]s {
	if in == nil {
		return nil
	}
	out := new(%[1]s)
	in.DeepCopyInto(out)
	return out
}
`

func registerSource() ([]byte, error) {
	return format.Source(fmt.Appendf(nil, registerText, emit.Notice, sharedPackage))
}

type printer struct{ strings.Builder }

func (p *printer) printf(format string, args ...any) { fmt.Fprintf(p, format, args...) }

func (f kindFile) source() ([]byte, error) {
	p := &printer{}
	f.printHead(p)
	f.printTypes(p)
	p.printf(initText, f.Kind)
	f.printCopies(p)
	return format.Source([]byte(p.String()))
}

func (f kindFile) printHead(p *printer) {
	p.printf("// %s\n\npackage v1alpha1\n\nimport (\n", emit.Notice)
	for _, name := range f.StandardImports {
		p.printf("%q\n", name)
	}
	p.printf("\nmetav1 %q\n%q\n", "k8s.io/apimachinery/pkg/apis/meta/v1", "k8s.io/apimachinery/pkg/runtime")
	if f.Shared != "" {
		p.printf("\noperator %q\n", sharedPackage)
	}
	p.printf(")\n\n")
}

func (f kindFile) printTypes(p *printer) {
	p.printf("// +genclient\n// +resourceName=%s\n\n", f.Plural)
	p.WriteString(comment(f.Kind + " is an object that runs one CloudFormation stack. " + f.Description))
	p.printf(strings.ReplaceAll(typesText, "'", "`"), f.Kind, f.Shared)
	for _, s := range f.Structs {
		p.printf("\n%stype %s struct {\n", comment(s.Doc), s.Name)
		for _, m := range s.Members {
			p.printf("%s%s %s %s\n", comment(m.Doc), m.Name, m.Type.Name, m.Tag)
		}
		p.printf("}\n")
	}
	if len(f.Constants) > 0 {
		p.printf("\n// The keys of Status.Outputs of a %s.\nconst (\n", f.Kind)
		for _, c := range f.Constants {
			p.printf("%s%s = %q\n", comment(c.Doc), c.Name, c.Value)
		}
		p.printf(")\n")
	}
}

func (f kindFile) printCopies(p *printer) {
	p.printf(copyText, f.Kind, "in.ObjectMeta.DeepCopyInto(&out.ObjectMeta)\nin.Spec.DeepCopyInto(&out.Spec)\nin.Status.DeepCopyInto(&out.Status)\n")
	p.printf(copyObjectText, f.Kind)
	p.printf(copyText, f.Kind+"List", fmt.Sprintf(copyItemsText, f.Kind))
	p.printf(copyObjectText, f.Kind+"List")
	for _, s := range f.Structs {
		var unshare strings.Builder
		for _, m := range s.Members {
			unshare.WriteString(m.Copy())
		}
		p.printf(copyText, s.Name, unshare.String())
	}
}
