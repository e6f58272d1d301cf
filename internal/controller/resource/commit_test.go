package resource

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

func TestAnObjectAtRestCostsNoCallAndNoWrite(t *testing.T) {
	f := ready(t, withPassword)
	if result, err := f.Reconcile(f.ctx, f.obj.Key()); err != nil || result.After != 0 || f.writes > 0 {
		t.Errorf("got %+v, %v after %d writes", result, err, f.writes)
	}
	f.wantCalls()
}

func TestCommitKeepsTheRecordOfACallThroughAnEdit(t *testing.T) {
	f := ready(t, "")
	f.edit("size: 2")
	in, _, done := f.upToExecute(nil)
	f.edit("size: 3")
	_, err := f.commit(f.ctx, in, done)
	if status := f.obj.Status; err != nil || status.Attempt.State != v1alpha1.AttemptAccepted || status.ObservedGeneration != in.obj.Generation {
		t.Errorf("got %v and %+v", err, status)
	}
}

func TestCommitKeepsARefreshWhoseResultWasNotStored(t *testing.T) {
	f := newFixture(t, "")
	f.run()
	f.finishOperation()
	f.writeErr = apierrors.NewForbidden(schema.GroupResource{}, "orders", errors.New("no"))
	if _, err := f.Reconcile(f.ctx, f.obj.Key()); err == nil || !f.Refreshing(f.obj.Key()) || !slices.Contains(f.events, v1alpha1.ReasonStatusRefused) {
		t.Errorf("got %v and the Events %v", err, f.events)
	}
}

func TestCommitReturnsNoSecretInItsError(t *testing.T) {
	f := ready(t, withPassword)
	in, _, done := f.upToExecute(nil)
	_, err := f.commit(f.ctx, in, done.failed(errors.New(password+" is wrong")))
	if said := fmt.Sprint(err, f.obj.Status.Conditions); strings.Contains(said, password) || strings.Count(said, "[redacted] is wrong") < 2 {
		t.Errorf("got %s", said)
	}
}
