package resource

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/aws-operator/aws-operator/internal/cloud"
	"github.com/aws-operator/aws-operator/internal/driver"
	"github.com/aws-operator/aws-operator/internal/driver/queue"
	"github.com/aws-operator/aws-operator/internal/guardrail"
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/policy"
	"github.com/aws-operator/aws-operator/internal/registry"
	"github.com/aws-operator/aws-operator/internal/sandbox"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

const (
	testModel = `
apiVersion: service-operator.aws/v1alpha1
kind: ModelDefinition
metadata: {name: databases}
spec:
  kind: Database
  fields:
    size: {type: integer, default: 1, description: Changes in place.}
    name: {type: string, default: main, parameter: Name, description: Replaces the database.}
    protected: {type: boolean, default: false, protectsDeletion: true, description: Holds a deletion.}
    password: {type: string, secret: true, description: Comes from a Secret.}
  template: |
    Resources:
      Data:
        Type: AWS::RDS::DBInstance
        Properties: {AllocatedStorage: !Ref Size, DBName: !Ref Name, MasterUserPassword: !Ref Password, DeletionProtection: !Ref Protected}
    Outputs:
      Size: {Value: !Ref Size}
  publish:
    configMap: {}
`
	password     = "hunter2"
	withPassword = `stack: {valuesFrom: [{targetPath: password, secretKeyRef: {name: db, key: value}}]}`
)

// fixture is a reconciler with one object, the real SDK and the sandbox. It stands in for the cluster itself.
type fixture struct {
	*Reconciler
	t   testing.TB
	ctx context.Context
	aws *sandbox.Sandbox
	// obj is the stored object.
	obj        *object.Object
	namespace  map[string]string
	guardrails guardrail.Set
	// prune, if set, stands for an older CRD.
	prune func(*v1alpha1.ObjectStatus)
	// What the cluster answers with, if not success.
	writeErr, secretErr, guardrailsErr error
	publishErrs                        []error

	writes    int
	published []model.Publication
	events    []string
}

func newFixture(t testing.TB, spec string) *fixture {
	t.Helper()
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": "http://127.0.0.1:4566", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_PROFILE": "", "AWS_CA_BUNDLE": "",
	} {
		t.Setenv(name, value)
	}
	f := &fixture{t: t, ctx: t.Context(), aws: sandbox.New(sandbox.Options{ManualClock: true})}
	provider, err := cloud.NewProvider(f.ctx, cloud.Options{Region: sandbox.DefaultRegion, Transport: f.aws, TimeScale: 1e-12})
	f.check(err)
	kinds := registry.Empty()
	kind, err := registry.FromSource("databases", testModel)
	f.check(err)
	kinds.Put(registry.Entry{Kind: kind, State: registry.Serving})
	f.Reconciler = &Reconciler{
		Options: Options{Flags: policy.Flags{Cluster: "prod", Region: sandbox.DefaultRegion}, DriftInterval: time.Hour},
		Clock:   f, Kinds: kinds, Index: registry.NewIndex(kinds, object.Scope{Cluster: "prod"}), Cloud: provider,
		Store: f, Sources: f, Guardrails: f, Notifier: f, Recorder: f, Publisher: f, Wake: func(object.Key) {},
	}
	f.obj = &object.Object{Kind: "Database", ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders", ResourceVersion: "1"}}
	f.edit(spec)
	return f
}

// builtIn returns a fixture that serves the built-in kinds, with an object of one of them.
func builtIn(t testing.TB, kind, spec string) *fixture {
	t.Helper()
	f := newFixture(t, "")
	kinds, err := registry.New()
	f.check(err)
	f.Kinds, f.Index = kinds, registry.NewIndex(kinds, f.Index.Scope)
	f.Drivers = map[string]driver.Driver{queue.Definition.Name: queue.Definition.New(driver.Env{})}
	f.obj = &object.Object{Kind: kind, ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "orders", ResourceVersion: "1"}}
	f.edit(spec)
	return f
}

// runUntil reconciles until the Ready condition has that reason, and returns its message.
func (f *fixture) runUntil(reason string) string {
	f.t.Helper()
	for range 12 {
		if f.run(); f.obj.ReadyReason() == reason {
			return meta.FindStatusCondition(f.obj.Status.Conditions, v1alpha1.ConditionReady).Message
		}
		f.finishOperation()
	}
	f.t.Fatalf("the object does not become %s: %+v", reason, f.obj.Status.Conditions)
	return ""
}

// ready returns a fixture whose object is Ready, with no call or write counted yet.
func ready(t *testing.T, spec string) *fixture {
	t.Helper()
	f := newFixture(t, spec)
	f.run()
	f.finishOperation()
	f.run()
	if reason := f.obj.ReadyReason(); reason != v1alpha1.ReasonApplied {
		t.Fatalf("the object is %s: %+v", reason, f.obj.Status.Conditions)
	}
	f.aws.ResetCalls()
	f.writes = 0
	return f
}

func (f *fixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) store(change func(*object.Object)) {
	next := *f.obj
	version, _ := strconv.Atoi(next.ResourceVersion)
	next.ResourceVersion, next.Status = strconv.Itoa(version+1), *next.Status.DeepCopy()
	change(&next)
	f.obj = &next
	f.Index.Put(next.Key(), &next)
}

func (f *fixture) edit(spec string) {
	f.t.Helper()
	text, err := yaml.YAMLToJSON([]byte("spec: {" + spec + "}"))
	f.check(err)
	parsed, err := object.Decode(text)
	f.check(err)
	f.store(func(obj *object.Object) {
		obj.Spec, obj.Options, obj.Generation = parsed.Spec, parsed.Options, obj.Generation+1
	})
}

func (f *fixture) retry(token string) {
	f.store(func(obj *object.Object) { obj.Annotations = map[string]string{v1alpha1.AnnotationRetry: token} })
}

func (f *fixture) delete() {
	f.store(func(obj *object.Object) { obj.DeletionTimestamp = &metav1.Time{Time: f.Now()} })
}

func (f *fixture) Current() (guardrail.Set, error) { return f.guardrails, f.guardrailsErr }

func (f *fixture) run() {
	f.t.Helper()
	_, err := f.Reconcile(f.ctx, f.obj.Key())
	f.check(err)
}

// finishOperation lets AWS finish, and asks for the read that its message would.
func (f *fixture) finishOperation() {
	f.aws.Settle()
	f.Refresh(f.obj.Key(), nil)
}

func (f *fixture) request() request {
	f.t.Helper()
	refresh, end := f.states.takeRefresh(f.obj.Key())
	defer end()
	in, err := f.newRequest(f.ctx, f.obj, refresh)
	f.check(err)
	return in
}

func (f *fixture) upToDesire() (request, target, desired) {
	f.t.Helper()
	in := f.request()
	at, err := f.locate(f.ctx, in)
	f.check(err)
	return in, at, f.desire(f.ctx, in, at)
}

// upToExecute also checks that no stage changes an earlier one's value.
func (f *fixture) upToExecute(between func()) (request, desired, result) {
	f.t.Helper()
	in, at, want := f.upToDesire()
	stored, located := in.obj.Status.DeepCopy(), at.status.DeepCopy()
	seen, err := f.observe(f.ctx, in, at, want)
	f.check(err)
	observed, live := seen.status.DeepCopy(), fmt.Sprintf("%+v", seen.stack)
	if between != nil {
		between()
	}
	done := f.execute(f.ctx, in, at, want, seen, f.decide(in, want, seen.stack, seen.status))
	if !reflect.DeepEqual(stored, &in.obj.Status) || !reflect.DeepEqual(located, at.status) || !reflect.DeepEqual(observed, seen.status) ||
		live != fmt.Sprintf("%+v", seen.stack) {
		f.t.Error("a stage has changed an earlier one's value")
	}
	return in, want, done
}

func (f *fixture) wantCalls(want ...string) {
	f.t.Helper()
	var got []string
	for _, call := range f.aws.Calls(sandbox.CallFilter{Service: "cloudformation"}) {
		got = append(got, call.Action)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("CloudFormation got %v, want %v", got, want)
	}
}

// outsider is a client of somebody else's.
func (f *fixture) outsider() *cloud.Client {
	return f.Cloud.Client(stack.Location{Account: sandbox.DefaultAccount, Region: sandbox.DefaultRegion}, "")
}

// replaceStack deletes the object's stack, and makes one of the same name with other tags.
func (f *fixture) replaceStack(tags map[string]string) string {
	f.t.Helper()
	old, _ := f.aws.Stack(f.obj.Status.StackID)
	f.check(f.outsider().DeleteStack(f.ctx, stack.Call{Stack: old.ID, Token: "outside-1"}, nil))
	f.aws.Settle()
	id, err := f.outsider().CreateStack(f.ctx, stack.Call{Stack: old.Name, Token: "outside-2"}, stack.Content{Body: old.Template, Parameters: old.Parameters, Tags: tags})
	f.check(err)
	f.aws.Settle()
	f.aws.ResetCalls()
	return id
}

func (f *fixture) Now() time.Time                  { return f.aws.Now() }
func (f *fixture) Since(t time.Time) time.Duration { return f.Now().Sub(t) }

func (f *fixture) Stale(string) bool                                        { return false }
func (f *fixture) KindTerminating(context.Context, string) (bool, error)    { return false, nil }
func (f *fixture) Live(context.Context, object.Key) (*object.Object, error) { return f.obj, nil }

var errConflict = apierrors.NewConflict(schema.GroupResource{}, "orders", errors.New("modified"))

func (f *fixture) write(obj *object.Object, change func(*object.Object)) (*object.Object, error) {
	if obj.ResourceVersion != f.obj.ResourceVersion {
		return nil, errConflict
	}
	if f.writeErr != nil {
		return nil, f.writeErr
	}
	f.writes++
	f.store(change)
	return f.obj, nil
}

func (f *fixture) WriteStatus(_ context.Context, obj *object.Object, status *v1alpha1.ObjectStatus) (*object.Object, error) {
	return f.write(obj, func(next *object.Object) {
		if next.Status = *status.DeepCopy(); f.prune != nil {
			f.prune(&next.Status)
		}
	})
}

func (f *fixture) SetFinalizer(_ context.Context, obj *object.Object, present bool) (*object.Object, error) {
	return f.write(obj, func(next *object.Object) {
		if next.Finalizers = nil; present {
			next.Finalizers = []string{v1alpha1.Finalizer}
		}
	})
}

func (f *fixture) CachedNamespace(string) *metav1.ObjectMeta {
	return &metav1.ObjectMeta{Annotations: f.namespace}
}

func (f *fixture) Namespace(_ context.Context, name string) (*metav1.ObjectMeta, error) {
	return f.CachedNamespace(name), nil
}

func (f *fixture) Secret(context.Context, object.Key) (*corev1.Secret, error) {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelInput: "true"}}, Data: map[string][]byte{"value": []byte(password)},
	}, f.secretErr
}

func (f *fixture) CreateSecret(context.Context, object.Key, map[string]string) error {
	f.secretErr = nil
	return nil
}

func (f *fixture) ConfigMap(_ context.Context, key object.Key) (*corev1.ConfigMap, error) {
	return nil, apierrors.NewNotFound(schema.GroupResource{}, key.Name)
}

func (f *fixture) Template(context.Context, object.Key) (object.Template, error) {
	return object.Template{}, nil
}

func (f *fixture) Use(*cloud.Client)                              {}
func (f *fixture) ObjectChanged(_, _ *object.Object)              {}
func (f *fixture) Topics(*cloud.Client, []string) (_, _ []string) { return nil, nil }
func (f *fixture) TopicRefused(*cloud.Client, string)             {}
func (f *fixture) Listening(*cloud.Client) bool                   { return true }

func (f *fixture) Stack(*object.Object, stack.Event, string) {}
func (f *fixture) Event(_ *object.Object, _ bool, reason, _ string) {
	f.events = append(f.events, reason)
}
func (f *fixture) Warn(_ *object.Object, reason, _ string) { f.events = append(f.events, reason) }

func (f *fixture) MayWrite(context.Context, object.Key, object.Key) (bool, error) { return true, nil }

func (f *fixture) Sync(_ context.Context, _ *object.Object, wanted []model.Publication) []error {
	f.published = wanted
	return f.publishErrs
}

func (f *fixture) CreateMissing(_ context.Context, _ *object.Object, wanted []model.Publication) error {
	f.published = wanted
	return nil
}

func reasonOf(err error) string {
	problem, _ := errors.AsType[*stack.Problem](err)
	return cmp.Or(problem, &stack.Problem{}).Reason
}

// updateInConsole starts an outsider's update of one parameter.
func (f *fixture) updateInConsole(parameter, value string) {
	live, _ := f.aws.Stack(f.obj.Status.StackID)
	live.Parameters[parameter] = value
	f.check(f.outsider().UpdateStack(f.ctx, stack.Call{Stack: live.ID, Token: "console"}, stack.Content{Body: live.Template, Parameters: live.Parameters, Tags: live.Tags}))
}
