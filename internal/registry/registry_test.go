package registry

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/stack"
)

func builtin(t *testing.T) *Registry {
	t.Helper()
	r, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestTheNamesThatAreReadWithoutCompilingAreTheModels(t *testing.T) {
	for _, e := range builtin(t).All() {
		crd, err := e.CRD()
		if err != nil {
			t.Fatal(err)
		}
		if names := crd.Spec.Names; names.Kind != e.Name || names.Plural != e.Plural || !slices.Equal(names.ShortNames, e.ShortNames) {
			t.Errorf("%+v has the CRD %+v", e.Names, names)
		}
	}
}

func TestAModelThatDoesNotCompileFailsOnFirstUse(t *testing.T) {
	kind, err := FromSource("sinks", "spec: {kind: Sink, nonsense: true}")
	if err != nil || kind.Name != "Sink" {
		t.Fatalf("got %+v, %v", kind, err)
	}
	if m, err := kind.Model(); m != nil || err == nil {
		t.Errorf("got %v, %v", m, err)
	}
}

func TestConflict(t *testing.T) {
	r := builtin(t)
	contact, _ := FromSource("contacts", "spec: {kind: Contact}")
	r.Put(Entry{Kind: contact})
	r.Put(Entry{Kind: &Kind{Names: Names{Name: "Sink", Plural: "sinks"}}, State: Serving})
	r.Put(Entry{Kind: &Kind{Names: Names{Name: "Contact", Plural: "addresses"}}, State: Failed})
	r.Put(Entry{Kind: &Kind{Names: Names{Name: "Refused", Plural: "refuseds"}}, State: Failed})
	for _, tt := range []struct {
		names Names
		want  string
	}{
		{Names{"Queue", "qs", nil}, "queue belongs to the built-in kind SQSQueue"},
		{Names{"Other", "sqsqueues", nil}, "built-in kind SQSQueue"},
		{Names{"Secret", "mysecrets", nil}, "built-in kind Secret"},
		{Names{"SecretList", "secretlists", nil}, ""},
		{Names{"ContactList", "contactlists", nil}, "earlier model of the kind Contact"},
		{Names{"Sink", "drains", nil}, "CRD sinks.service-operator.aws"},
		{Names{"Sink", "sinks", nil}, ""},
		{Names{"Contact", "contacts", []string{"con"}}, ""},
		{Names{"Refused", "others", nil}, ""},
	} {
		if got := r.Conflict(tt.names, true); (got == nil) != (tt.want == "") || got != nil && !strings.Contains(got.Error(), tt.want) {
			t.Errorf("%v gives %v, want %q", tt.names, got, tt.want)
		}
	}
	r.Remove("addresses")
	if r.Get("Contact").Kind != contact {
		t.Error("a CRD that was never served has taken a kind's name with it")
	}
}

func put(t *testing.T, x *Index, kind, name, rest string) object.Key {
	t.Helper()
	obj, err := object.Decode(fmt.Appendf(nil, `{"kind": %q, "metadata": {"namespace": "shop", "name": %q}, %s}`, kind, name, rest))
	if err != nil || obj.Unreadable != nil {
		t.Fatal(err, obj)
	}
	x.Put(obj.Key(), obj)
	return obj.Key()
}

func TestTheIndexKnowsWhatASpecReadsBeforeAnyReconcile(t *testing.T) {
	x := NewIndex(builtin(t), object.Scope{Cluster: "prod"})
	feed := put(t, x, "SNSSubscription", "feed", `"spec": {"topicName": "news", "protocol": "sqs", "endpoint": "orders"}`)
	topic := object.Key{Kind: "SNSTopic", Namespace: "shop", Name: "news"}
	if readers := x.Readers(topic); len(readers) != 1 || readers[0].Key() != feed {
		t.Errorf("the topic's readers are %v", readers)
	}
	put(t, x, "SNSSubscription", "feed", `"spec": {"topicName": "other", "protocol": "sqs", "endpoint": "orders"},
		"status": {"stackID": "id", "resourceStatus": "CREATE_IN_PROGRESS", "target": {"account": "1", "region": "r", "stackName": "s"}}`)
	at := stack.Location{Account: "1", Region: "r"}
	if len(x.Readers(topic)) != 0 || len(x.ByStack("s")) != 1 || len(x.InFlight(at)) != 1 || x.CountAt(at) != 1 {
		t.Error("the index has not followed an edit")
	}
	if x.Put(feed, nil); x.Get(feed) != nil || x.CountAt(at) != 0 {
		t.Error("the index has kept what is gone")
	}
}

func TestACycleLeadsThroughOutputsAndPublishedObjects(t *testing.T) {
	x := NewIndex(builtin(t), object.Scope{})
	a := put(t, x, "SQSQueue", "a", `"spec": {}`)
	b := put(t, x, "SQSQueue", "b", `"spec": {"stack": {"valuesFrom": [{"targetPath": "queueName", "configMapKeyRef": {"name": "a", "key": "queueName"}}]}}`)
	configMap := object.Key{Kind: object.KindConfigMap, Namespace: "shop", Name: "a"}
	if got, want := x.Cycle(a, []object.Key{b}), []object.Key{a, b, configMap, a}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	put(t, x, "SQSQueue", "a", `"spec": {"stack": {"publish": {"disabled": true}}}`)
	if got := x.Cycle(a, []object.Key{b}); got != nil {
		t.Errorf("with nothing published: %v", got)
	}
}
