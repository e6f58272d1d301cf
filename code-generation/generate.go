// Package codegen is the generate command: it turns models into files, drafting the model first when it is given
// a CloudFormation template or resource type. Its output depends on nothing but its input and the models
// that it replaces.
package codegen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/aws-operator/aws-operator/code-generation/derive"
	"github.com/aws-operator/aws-operator/code-generation/emit"
	"github.com/aws-operator/aws-operator/code-generation/gotypes"
	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/crd"
)

// Request is one run of the command. Its fields are the command's arguments and flags.
type Request struct {
	// Exactly one of these three is the source.
	Models             []string
	Template, TypeName string

	// Schema is a file, zip or folder with TypeName's schema. Without one, DescribeType is asked, and then the bundle
	// at SchemaURL or else AWS's for Region.
	Schema, SchemaURL string
	RefreshSchemas    bool
	DescribeType      func(ctx context.Context, typeName string) ([]byte, error)
	Region            func(ctx context.Context) (string, error)
	// Exclude has the types, or patterns, to leave out where TypeName is a pattern.
	Exclude    []string
	AllOutputs bool
	Names      derive.Names

	Out       string
	Go, Force bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Run writes the files and lists them. If anything fails, it writes none.
func (r Request) Run(ctx context.Context) error {
	if err := r.check(); err != nil {
		return err
	}
	models, drafts, err := r.load(ctx)
	if err != nil {
		return err
	}
	files := Files{}
	var warnings []error
	for _, draft := range drafts {
		models, files[modelFile(draft.Model.Kind)] = append(models, draft.Model), draft.Source
		if draft.Policy != nil {
			files["iam/"+strings.ToLower(draft.Model.Kind)+".json"] = draft.Policy
		}
		for _, warning := range draft.Warnings {
			warnings = append(warnings, warning)
		}
	}
	for _, m := range models {
		if err := addKind(files, m, "crds", "templates", "docs", "examples", ""); err != nil {
			return err
		}
		if err := addSchema(files, "schemas", crd.For(m)); err != nil {
			return err
		}
		if files["kustomize/"+strings.ToLower(m.Kind)+".yaml"], err = emit.Kustomize(m); err != nil {
			return err
		}
		if clash := offline.BuiltinClash(m); clash != nil {
			warnings = append(warnings, fmt.Errorf("%w, so a cluster will not serve this model; choose another name", clash))
		}
	}
	if r.Go {
		sources, err := gotypes.Package(models)
		if err != nil {
			return err
		}
		for name, content := range sources {
			files["apis/v1alpha1/"+name] = content
		}
	}
	if err := files.Write(r.Out, r.Force); err != nil {
		return err
	}
	apply, tooLarge := nextStep(r.Out, drafts)
	for _, warning := range append(warnings, tooLarge...) {
		fmt.Fprintln(r.Stderr, "Warning:", warning)
	}
	for _, name := range files.Paths() {
		fmt.Fprintln(r.Stdout, filepath.Join(r.Out, name))
	}
	if len(drafts) > 0 {
		fmt.Fprintln(r.Stderr, "Next:", apply)
	}
	return nil
}

func (r Request) check() error {
	sources := 0
	for _, given := range []bool{len(r.Models) > 0, r.Template != "", r.TypeName != ""} {
		if given {
			sources++
		}
	}
	switch {
	case sources != 1:
		return errors.New("give one source: model files, --from-template FILE or --from-type TYPE")
	case r.Out == "":
		return errors.New("give --out, the folder to write to")
	case r.Template != "" && r.Names.Kind == "":
		return errors.New("give --kind, the name of the new kind, such as --kind OrderQueue")
	case r.Schema != "" && r.TypeName == "":
		return errors.New("--schema goes with --from-type only")
	case len(r.Models) > 0 && r.Names != derive.Names{}:
		return errors.New("--kind and --plural go with --from-template and --from-type; a model has its own names")
	}
	return r.checkTypeFlags()
}

// load returns the models that it was given, or those that it had to draft.
func (r Request) load(ctx context.Context) (models []*model.Model, drafts []*derive.Draft, err error) {
	switch {
	case r.Template != "":
		drafts = make([]*derive.Draft, 1)
		drafts[0], err = r.fromTemplate()
	case r.TypeName != "":
		drafts, err = r.fromTypes(ctx)
	default:
		models, err = offline.ReadModels(r.Models, r.Stdin)
	}
	return models, drafts, err
}

func (r Request) fromTemplate() (*derive.Draft, error) {
	data, err := offline.ReadFile(r.Template, r.Stdin)
	if err != nil {
		return nil, err
	}
	return derive.FromTemplate(offline.DisplayName(r.Template), data, r.Names)
}

// addKind adds a model's files, each in the folder given for it. Without a folder there is no example.
func addKind(files Files, m *model.Model, crds, templates, docs, examples, sharedPage string) error {
	name := strings.ToLower(m.Kind)
	crd, err1 := emit.CRD(crd.For(m))
	template, err2 := emit.Template(m)
	page, err3 := emit.Reference(m, sharedPage)
	example, err4 := emit.Example(m)
	files[crds+"/"+name+".yaml"] = crd
	files[docs+"/"+name+".md"] = page
	if template != nil {
		files[templates+"/"+name+".yaml"] = template
	}
	if examples != "" {
		files[examples+"/"+name+".yaml"] = example
	}
	return errors.Join(err1, err2, err3, err4)
}

// addSchema adds a kind's JSON Schema, in the layout that catalogues for kubeconform use.
func addSchema(files Files, dir string, crd *apiextensionsv1.CustomResourceDefinition) (err error) {
	name := fmt.Sprintf("%s/%s/%s_%s.json", dir, crd.Spec.Group, strings.ToLower(crd.Spec.Names.Kind), crd.Spec.Versions[0].Name)
	files[name], err = emit.JSONSchema(crd)
	return err
}
