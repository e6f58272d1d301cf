package e2e

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
	"github.com/aws-operator/aws-operator/test/world"
)

// memoryRequestMiB is what the chart asks for.
const memoryRequestMiB = 256

// textModel returns a model of the kind Note, whose log group is named by an expression over the string spec.s.
func textModel(expression string) string {
	return `kind: ModelDefinition
metadata: {name: notes}
spec:
  kind: Note
  fields:
    s: {type: string, default: a}
  template: |
    Resources:
      Log:
        Type: AWS::Logs::LogGroup
        Properties:
          LogGroupName: !CEL "` + expression + `"
`
}

// aliasTemplate is about 300 bytes that stand for 450,000 nodes.
const aliasTemplate = `Resources: {Topic: {Type: AWS::SNS::Topic}}
Metadata:
  a: &a [x, x, x, x, x, x, x, x, x, x]
  b: &b [*a, *a, *a, *a, *a, *a, *a, *a, *a, *a]
  c: &c [*b, *b, *b, *b, *b, *b, *b, *b, *b, *b]
  d: &d [*c, *c, *c, *c, *c, *c, *c, *c, *c, *c]
  e: &e [*d, *d, *d, *d, *d, *d, *d, *d, *d, *d]
  f: [*e, *e, *e]
`

func TestInputThatWouldBlowUpHarmsOnlyItself(t *testing.T) {
	t.Parallel()
	sixteen := func(create func(name string) *world.Object) (objects []*world.Object) {
		for i := range 16 {
			objects = append(objects, create(fmt.Sprint("bad-", i)))
		}
		return objects
	}
	// longNotes serves a model that is harmless until an object brings 100 kB.
	longNotes := func(expression string) func(*world.World) []*world.Object {
		return func(w *world.World) []*world.Object {
			w.Apply(textModel(expression)).WaitReady()
			createWhenServed(w, "Note", "short", "").WaitReady()
			return sixteen(func(name string) *world.Object { return w.Create("Note", name, "s: "+strings.Repeat("a", 100_000)) })
		}
	}
	const valueLimit, newTag = "limit of 200000 nodes or 4 MiB", "spec: {stack: {tags: {again: 'yes'}}}"
	for name, c := range map[string]struct {
		apply         func(*world.World) []*world.Object
		reason, limit string
		// edit leaves the input as bad as it was, and makes the operator look at it again.
		edit string
	}{
		"a string that is replaced into itself": {
			apply:  longNotes("string(size(spec.s.replace('', spec.s)))"),
			reason: v1alpha1.ReasonInvalidInput, limit: valueLimit, edit: newTag,
		},
		"renders that each use all their memory": {
			apply:  longNotes("string(size(lists.range(size(spec.s)).map(i, {i: {i: i}})))"),
			reason: v1alpha1.ReasonInvalidInput, limit: "memory limit of 32 MiB", edit: newTag,
		},
		"a list that is doubled 40 times and compared": {
			apply: func(w *world.World) []*world.Object {
				list := "[spec.s]" + strings.Repeat(".map(a, [a, a])", 40)
				return []*world.Object{w.Apply(textModel("string(" + list + " == " + list + ")"))}
			},
			reason: v1alpha1.ReasonInvalidModel, limit: valueLimit, edit: "spec: {description: Again.}",
		},
		"YAML aliases": {
			apply: func(w *world.World) []*world.Object {
				return sixteen(func(name string) *world.Object {
					return w.Create("Stack", name, fmt.Sprintf("template: %q", aliasTemplate))
				})
			},
			reason: v1alpha1.ReasonInvalidInput, limit: valueLimit, edit: newTag,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := world.New(t, world.OwnCluster(), world.Args("--workers=8"))
			bad := c.apply(w)
			check := func(run string) {
				for _, object := range bad {
					refusal := object.WaitStalled()
					if refusal.Reason != c.reason {
						t.Errorf("%s is %s, want %s", object, refusal.Reason, c.reason)
					}
					wantPhrases(t, object.String(), refusal.Message, c.limit)
				}
				w.Apply(editedSinkModel("How long", "For the "+run+" run how long")).WaitReady()
				createWhenServed(w, "Sink", run, "").WaitReady()
				w.Create("SQSQueue", run, "").WaitReady()
				t.Run("memory of the "+run+" run", func(t *testing.T) { wantPeakBelowRequest(t, w.Operator.Server.PID()) })
			}
			check("first")

			// The operator now meets all of them at once.
			w.Operator.Stop()
			for _, object := range bad {
				object.Patch(c.edit)
			}
			w.Operator.Restart()
			check("second")
		})
	}
}

func wantPeakBelowRequest(t *testing.T, pid int) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells the peak memory of a running process")
	}
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		t.Fatal(err)
	}
	var kiB int
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	if _, err := fmt.Sscan(peak, &kiB); err != nil {
		t.Fatal(err)
	}
	t.Logf("the operator's peak was %d MiB", kiB>>10)
	if kiB>>10 >= memoryRequestMiB {
		t.Errorf("that is not below the chart's request of %d MiB", memoryRequestMiB)
	}
}
