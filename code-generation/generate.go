// Package codegen is the generate command: it turns models into files, drafting the model first when it is given
// a CloudFormation template or resource type. Its output depends on nothing but its input.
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

	// Schema is the file with TypeName's schema. Without one, DescribeType is asked.
	Schema       string
	DescribeType func(ctx context.Context, typeName string) ([]byte, error)
	Names        derive.Names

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
	models, files, warnings, err := r.load(ctx)
	if err != nil {
		return err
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
	for _, warning := range warnings {
		fmt.Fprintln(r.Stderr, "Warning:", warning)
	}
	for _, name := range files.Paths() {
		fmt.Fprintln(r.Stdout, filepath.Join(r.Out, name))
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
	return nil
}

// load returns the models, and the file of one that it had to draft.
func (r Request) load(ctx context.Context) (models []*model.Model, files Files, warnings []error, err error) {
	var draft *derive.Draft
	switch {
	case r.Template != "":
		draft, err = r.fromTemplate()
	case r.TypeName != "":
		draft, err = r.fromType(ctx)
	default:
		models, err = offline.ReadModels(r.Models, r.Stdin)
		return models, Files{}, nil, err
	}
	if err != nil {
		return nil, nil, nil, err
	}
	for _, warning := range draft.Warnings {
		warnings = append(warnings, warning)
	}
	return []*model.Model{draft.Model}, Files{"models/" + strings.ToLower(draft.Model.Kind) + ".yaml": draft.Source}, warnings, nil
}

func (r Request) fromTemplate() (*derive.Draft, error) {
	data, err := offline.ReadFile(r.Template, r.Stdin)
	if err != nil {
		return nil, err
	}
	return derive.FromTemplate(offline.DisplayName(r.Template), data, r.Names)
}

func (r Request) fromType(ctx context.Context) (*derive.Draft, error) {
	if err := derive.CheckTypeName(r.TypeName); err != nil {
		return nil, err
	}
	names := r.Names
	if names.Kind == "" {
		names.Kind = DefaultKind(r.TypeName)
	}
	if r.Schema != "" {
		data, err := offline.ReadFile(r.Schema, r.Stdin)
		if err != nil {
			return nil, err
		}
		return derive.FromType(r.TypeName, offline.DisplayName(r.Schema), data, derive.TypeOptions{Names: names})
	}
	data, err := r.DescribeType(ctx, r.TypeName)
	if err != nil {
		return nil, fmt.Errorf("%w; without AWS, give the schema of %s with --schema FILE", err, r.TypeName)
	}
	return derive.FromType(r.TypeName, "the schema of "+r.TypeName, data, derive.TypeOptions{Names: names})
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
