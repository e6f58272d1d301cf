package campaign

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// modelText has one field for each thing that an edit can do to a stack.
const modelText = `
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: %s}
spec:
  kind: %s
  stateful: %t
  fields:
    size: {type: integer, default: 1, description: Changes in place.}
    flavor: {type: string, default: plain, description: Replaces the database.}
    extra: {type: boolean, default: false, description: Adds or removes a resource.}
    note: {type: string, unused: true, parameter: Note, description: Changes nothing in AWS.}
    password: {type: string, secret: true, description: Comes from a Secret.}
    peer: {type: string, description: Comes from another object's output.}
    locked: {type: boolean, default: false, protectsDeletion: true, description: Has AWS refuse to delete the database.}
  template: |
    Resources:
      Data:
        Type: AWS::RDS::DBInstance
        Properties:
          AllocatedStorage: !Ref Size
          DBName: !Ref Flavor
          MasterUserPassword: !Ref Password
          MasterUsername: %s
          PreferredBackupWindow: !Ref Peer
          DeletionProtection: !Ref Locked
      Log:
        Type: AWS::Logs::LogGroup
        Condition: IsExtra
    Outputs:
      Size: {Value: !Ref Size}
  publish:
    configMap: {}
`

const (
	stateful  = "Database"
	stateless = "Worker"
)

// edition is a version of the models. The second replaces the database of the first.
type edition string

const (
	firstEdition  edition = "firstedition"
	secondEdition edition = "secondedition"
)

var editions = map[edition]*registry.Registry{firstEdition: firstEdition.load(), secondEdition: secondEdition.load()}

func (e edition) load() *registry.Registry {
	kinds := registry.Empty()
	for plural, kind := range map[string]string{"databases": stateful, "workers": stateless} {
		kinds.Put(registry.Entry{Kind: must(registry.FromSource(plural, fmt.Sprintf(modelText, plural, kind, kind == stateful, e))), State: registry.Serving})
	}
	return kinds
}

// poison is the size that AWS never manages to provide.
const poison = 13

// spec is the spec of both kinds.
type spec struct {
	Size   int                   `json:"size"`
	Flavor string                `json:"flavor"`
	Extra  bool                  `json:"extra"`
	Locked bool                  `json:"locked"`
	Note   string                `json:"note,omitempty"`
	Stack  v1alpha1.StackOptions `json:"stack"`
}

func specOf(obj *object.Object) (s spec) {
	check(json.Unmarshal(obj.Spec, &s))
	return s
}

func (s spec) retains() bool { return s.Stack.DeletionPolicy == v1alpha1.DeletionRetain }

func (s spec) usesSecret() bool {
	return slices.ContainsFunc(s.Stack.ValuesFrom, func(from v1alpha1.ValueFrom) bool { return from.SecretKeyRef != nil })
}

func (s spec) reference() *v1alpha1.OutputRef {
	for _, from := range s.Stack.ValuesFrom {
		if from.OutputRef != nil {
			return from.OutputRef
		}
	}
	return nil
}

// read says whether the password comes from the Secret, and which output the peer is, if any.
func (s *spec) read(secret bool, peer *v1alpha1.OutputRef) {
	if s.Stack.ValuesFrom = nil; secret {
		s.Stack.ValuesFrom = []v1alpha1.ValueFrom{{TargetPath: "password", SecretKeyRef: &v1alpha1.KeyRef{Name: secretKey.Name, Key: "value"}}}
	}
	if peer != nil {
		s.Stack.ValuesFrom = append(s.Stack.ValuesFrom, v1alpha1.ValueFrom{TargetPath: "peer", OutputRef: peer})
	}
}

// inputs are what goes into a stack besides its spec.
type inputs struct {
	password, peer string
	guardrails     rails
}

// content is what a stack runs. It is worked out without the operator's renderer or digest.
type content struct {
	size, flavor, extra, locked, password, peer, team string
	edition                                           edition
}

func (s spec) content(in inputs, e edition) content {
	if !s.usesSecret() {
		in.password = ""
	}
	team := cmp.Or(in.guardrails.team(), s.Stack.Tags["team"])
	return content{strconv.Itoa(s.Size), s.Flavor, strconv.FormatBool(s.Extra), strconv.FormatBool(s.Locked), in.password, in.peer, team, e}
}

func contentOf(template string, parameters, tags map[string]string) content {
	c := content{parameters["Size"], parameters["Flavor"], parameters["Extra"], parameters["Locked"], parameters["Password"], parameters["Peer"], tags["team"], ""}
	for e := range editions {
		if strings.Contains(template, string(e)) {
			c.edition = e
		}
	}
	return c
}

func running(st *sandbox.Stack) content { return contentOf(st.Template, st.Parameters, st.Tags) }

// destroys reports whether going from c to next replaces or removes a resource.
func (c content) destroys(next content) bool {
	return c.flavor != next.flavor || c.edition != next.edition || c.extra == "true" && next.extra != "true"
}

// check and must are for steps that can only fail through a mistake in the campaign itself.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
