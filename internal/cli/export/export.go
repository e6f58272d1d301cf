// Package export writes the manifests that adopt existing stacks. It only reads AWS, and knows no cluster.
package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/aws-operator/aws-operator/internal/cli/offline"
	"github.com/aws-operator/aws-operator/internal/cloud"
)

// Options are the command's arguments and flags.
type Options struct {
	// Stacks are names, IDs and patterns.
	Stacks []string
	All    bool
	// Out is the folder for the files. Without it the manifests go to Stdout.
	Out               string
	Namespace, Region string
	// Rate is the most AWS calls a second.
	Rate float64

	Stdout, Stderr io.Writer
}

func (o Options) check() error {
	switch {
	case o.All && len(o.Stacks) > 0:
		return errors.New("give either stacks or --all, not both")
	case !o.All && len(o.Stacks) == 0:
		return errors.New("give the stacks to export by name or by a pattern such as 'shop-*', or give --all")
	case o.Namespace != "" && len(validation.IsDNS1123Label(o.Namespace)) > 0:
		return fmt.Errorf("--namespace %q is not the name of a namespace; use up to 63 lower-case letters, digits and hyphens", o.Namespace)
	case !(o.Rate > 0):
		return errors.New("--aws-rate must be above 0")
	}
	for _, arg := range o.Stacks {
		if strings.TrimSpace(arg) == "" {
			return errors.New("a stack's name is empty; give a name or a pattern")
		}
		if _, err := path.Match(arg, ""); err != nil {
			return fmt.Errorf("%q is not a pattern; use *, ? and classes such as [a-z]", arg)
		}
	}
	return nil
}

// exporter is one run of the command.
type exporter struct {
	Options
	aws     reader
	checker *offline.Checker
	report  *report
}

// Run exports what it can, and fails if anything that was asked for went wrong.
func Run(ctx context.Context, o Options) error {
	if err := o.check(); err != nil {
		return err
	}
	checker, err := offline.NewChecker()
	if err != nil {
		return err
	}
	aws, err := connect(ctx, o)
	if err != nil {
		return err
	}
	e := &exporter{Options: o, aws: aws, checker: checker, report: newReport(o)}
	e.report.say("Reading the stacks of %s.", aws.location())
	chosen, known, err := e.selectStacks(ctx)
	if err != nil {
		return err
	}
	names := objectNames(known, o.Namespace)
	for i, s := range chosen {
		e.report.startStack(i+1, len(chosen), s.Name)
		if err := e.export(ctx, s, names[s.Name]); err != nil {
			return fmt.Errorf("stopped at stack %s, after %d of %d: %w", s.Name, i, len(chosen), err)
		}
	}
	return e.report.finish()
}

// export reports what becomes of one stack. It returns only an error that all later stacks would meet too.
func (e *exporter) export(ctx context.Context, s selectedStack, name string) error {
	if why := whySkipped(s.StackDetails); why != "" {
		e.report.skipped(why, s.named)
		return nil
	}
	body, err := e.aws.template(ctx, s.ID)
	if err != nil {
		return e.readFailed(ctx, "Its template cannot be read", err)
	}
	m := newManifest(s.StackDetails, body, name, e.Namespace, e.aws.At.Region)
	text := m.yaml()
	outcome := "exported as Stack/" + name
	if e.Out == "" {
		if _, err := e.Stdout.Write(append([]byte("---\n"), text...)); err != nil {
			return err
		}
	} else if outcome, err = writeFile(e.Out, name, text); err != nil {
		e.report.failed(err.Error())
		return nil
	}
	serverSide := needsServerSide(text)
	e.report.exported(outcome, s.StackDetails, serverSide)
	e.report.warn(warnings(s.StackDetails, m)...)
	e.report.warn(sizeWarnings(m, sizeAsJSON(text), serverSide)...)
	e.report.warn(refusals(e.checker, m, text)...)

	// The manifest is right without this call, so it is written first.
	hasPolicy, err := e.aws.hasPolicy(ctx, s.ID)
	if err != nil {
		return e.readFailed(ctx, "It is exported, but may have a stack policy", err)
	}
	if hasPolicy {
		e.report.warn(stackPolicyWarning)
	}
	return nil
}

func (e *exporter) readFailed(ctx context.Context, what string, err error) error {
	switch {
	case ctx.Err() != nil:
		return errors.New("interrupted")
	case credentialsInvalid(err):
		return errors.New(explain(err))
	case cloud.Is(err, cloud.NotFound):
		e.report.failed("It was deleted during the export.")
	default:
		e.report.failed(what + ": " + explain(err))
	}
	return nil
}
