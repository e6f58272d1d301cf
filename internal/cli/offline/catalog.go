package offline

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
	"github.com/aws-operator/aws-operator/internal/model/parse"
	"github.com/aws-operator/aws-operator/internal/template"
	"github.com/aws-operator/aws-operator/models"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// kind is a kind that objects can have.
type kind struct {
	// model is nil for the kinds that run no stack.
	model   *model.Model
	builtin bool
	// names are all that kubectl would know the kind by.
	names  []string
	schema func() (*schema, error)
}

func newKind(m *model.Model, names []string, crd func() *apiextensionsv1.CustomResourceDefinition) *kind {
	return &kind{model: m, names: names, schema: sync.OnceValues(func() (*schema, error) { return newSchema(crd()) })}
}

func namesOf(kindName, plural string, shortNames []string) []string {
	return append([]string{kindName, kindName + "List", plural, strings.ToLower(kindName)}, shortNames...)
}

// catalog holds the built-in kinds, and those that the inputs define.
type catalog struct {
	// byName has nil for a kind whose model does not compile.
	byName map[string]*kind
}

func newCatalog() (*catalog, error) {
	builtin, err := models.Builtin()
	if err != nil {
		return nil, err
	}
	c := &catalog{byName: map[string]*kind{}}
	for _, m := range builtin {
		c.byName[m.Kind] = newKind(m, namesOf(m.Kind, m.Plural, m.ShortNames), func() *apiextensionsv1.CustomResourceDefinition { return crd.For(m) })
	}
	for _, crd := range crd.Support() {
		names := crd.Spec.Names
		c.byName[names.Kind] = newKind(nil, namesOf(names.Kind, names.Plural, names.ShortNames),
			func() *apiextensionsv1.CustomResourceDefinition { return crd })
	}
	for _, k := range c.byName {
		k.builtin = true
	}
	return c, nil
}

// claims reports whether a document is an object of the operator's, or why it fails to be one that it resembles.
func (c *catalog) claims(doc Document) (bool, error) {
	ours := v1alpha1.SchemeGroupVersion.String()
	apiVersion, kindName := doc.Text("apiVersion"), doc.Text("kind")
	group, _, _ := strings.Cut(apiVersion, "/")
	misspelt := strings.HasPrefix(template.Suggest(group, []string{v1alpha1.GroupName}), "did you mean")
	switch {
	case apiVersion == ours && kindName == "":
		return false, doc.Errorf("", "add one, such as kind: SQSQueue", "the object has no kind")
	case apiVersion == ours:
		return true, nil
	case misspelt, c.byName[kindName] != nil && !strings.Contains(apiVersion, "/"):
		return false, doc.Errorf("apiVersion", "write apiVersion: "+ours, "the apiVersion %q is not the operator's", apiVersion)
	case doc.InFolder || apiVersion != "" && kindName != "":
		return false, nil
	}
	hint := "give it apiVersion and kind"
	if key, _ := child(doc.Node, "Resources"); key != nil {
		hint = "make a kind of a CloudFormation template with generate --from-template"
	}
	return false, doc.Errorf("", hint, "this is not a Kubernetes object")
}

// define compiles a ModelDefinition and adds its kind.
func (c *catalog) define(doc Document) []error {
	m, err := parse.LoadDocument(doc.File, doc.Node)
	if err == nil {
		if clash := c.clash(m); clash != nil {
			err = doc.Errorf("spec.kind", "choose another name", "%v", clash)
		}
	}
	name := doc.Text("spec", "kind")
	_, known := c.byName[name]
	switch {
	case err != nil && !known:
		c.byName[name] = nil
	case err == nil && c.byName[name] == nil:
		c.byName[name] = newKind(m, namesOf(m.Kind, m.Plural, m.ShortNames), func() *apiextensionsv1.CustomResourceDefinition { return crd.For(m) })
	}
	if err != nil {
		return []error{err}
	}
	return nil
}

// clash says which of a model's names another kind has. A copy of a known model is no other kind.
func (c *catalog) clash(m *model.Model) error {
	name, owner := c.taken(m)
	if owner == "" {
		return nil
	}
	other := c.byName[owner]
	if other.model != nil && owner == m.Kind && same(other.model, m) {
		return nil
	}
	if other.builtin {
		return fmt.Errorf("the name %s belongs to the built-in kind %s", name, owner)
	}
	return fmt.Errorf("the name %s belongs to an earlier model of the kind %s", name, owner)
}

func (c *catalog) taken(m *model.Model) (name, owner string) {
	for _, name := range namesOf(m.Kind, m.Plural, m.ShortNames) {
		for _, owner := range slices.Sorted(maps.Keys(c.byName)) {
			if k := c.byName[owner]; k != nil && slices.Contains(k.names, name) {
				return name, owner
			}
		}
	}
	return "", ""
}

func same(a, b *model.Model) bool {
	first, err1 := a.Template()
	second, err2 := b.Template()
	return errors.Join(err1, err2) == nil && reflect.DeepEqual(crd.For(a), crd.For(b)) && (a.Passthrough || first.Body() == second.Body())
}

func (c *catalog) hint(kindName string) string {
	if near := template.Suggest(kindName, slices.Sorted(maps.Keys(c.byName))); strings.HasPrefix(near, "did you mean") {
		return near
	}
	return "if it is your own, give its ModelDefinition with -f too"
}

// BuiltinClash says which of a model's names a built-in kind has, unless it is that kind's own model.
func BuiltinClash(m *model.Model) error {
	c, err := newCatalog()
	if err != nil {
		return err
	}
	return c.clash(m)
}

// TakenByBuiltin reports whether a built-in kind goes by the kind's name or plural.
func TakenByBuiltin(kindName, plural string) bool {
	c, err := newCatalog()
	if err != nil {
		return false // BuiltinClash reports it.
	}
	_, owner := c.taken(&model.Model{Kind: kindName, Plural: plural})
	return owner != ""
}

// ReadModels compiles the ModelDefinitions in files, folders or standard input, and passes over other objects.
func ReadModels(paths []string, stdin io.Reader) ([]*model.Model, error) {
	docs, errs := Read(paths, stdin)
	c := &catalog{byName: map[string]*kind{model.KindModelDefinition: {}}}
	for _, doc := range docs {
		if ours, err := c.claims(doc); err != nil {
			errs = append(errs, err)
		} else if ours && doc.Text("kind") == model.KindModelDefinition {
			errs = append(errs, c.define(doc)...)
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	var found []*model.Model
	for _, name := range slices.Sorted(maps.Keys(c.byName)) {
		if m := c.byName[name].model; m != nil {
			found = append(found, m)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("there is no ModelDefinition in %s; give a model, or --from-template for a template", strings.Join(paths, ", "))
	}
	return found, nil
}
