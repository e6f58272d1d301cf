// Package stack holds every rule about stacks that needs no I/O: names, tags, digests, what a finished call
// proves (Settle) and what to do next (Decide). It only names the calls, which package cloud makes. Keeping the
// rules pure lets a table test cover each stack status.
package stack

import (
	"maps"
	"slices"

	"github.com/aws-operator/aws-operator/internal/redact"
	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Stack is a stack as last read. A nil *Stack means that there is none.
type Stack struct {
	ID     string
	Name   string
	Status Status
	Reason redact.Text
	// Version is LastUpdatedTime, else CreationTime.
	Version string
	// Updated says whether the stack has a LastUpdatedTime.
	Updated      bool
	Parameters   map[string]string
	Outputs      map[string]string
	Tags         map[string]string
	Topics       []string
	Capabilities []string
	// ServiceRole is the role that the stack last ran as, if any.
	ServiceRole string
	Owner       Ownership
	// OwnerGone is true if the owner tags name an object of this cluster that no longer exists.
	OwnerGone bool
	// ToImport has the spec's imports that the stack lacks. It is only looked up just before an update.
	ToImport []Import
	// UpdatedByOthers is true if the stack's events show that the update under way is not the attempt's.
	UpdatedByOthers bool
	// ChangeSet is the change set that the attempt names, if it exists.
	ChangeSet *ChangeSet
}

// MasksParameters reports whether the stack has NoEcho parameters.
func (s *Stack) MasksParameters() bool {
	return slices.Contains(slices.Collect(maps.Values(s.Parameters)), v1alpha1.Masked)
}

// SameState reports whether two reads show the stack at one version and status.
func (s *Stack) SameState(other *Stack) bool {
	return s.Version == other.Version && s.Status == other.Status
}

// WithTemplate returns the update that gives the stack another template and changes nothing else.
func (s *Stack) WithTemplate(body string) Content {
	c := Content{Body: body, Parameters: map[string]string{}, Previous: map[string]string{}, Tags: s.Tags, Capabilities: s.Capabilities}
	for name, value := range s.Parameters {
		if value == v1alpha1.Masked {
			c.Previous[name] = value
		} else {
			c.Parameters[name] = value
		}
	}
	return c
}

// Recorded rebuilds the stack from status, so that an object at rest can be judged without a call.
func Recorded(status *v1alpha1.ObjectStatus) *Stack {
	if status.StackID == "" || Status(status.ResourceStatus) == DeleteComplete {
		return nil
	}
	s := &Stack{
		ID:      status.StackID,
		Status:  Status(status.ResourceStatus),
		Version: status.StackVersion,
		Owner:   Ours,
	}
	if status.Target != nil {
		s.Name = status.Target.StackName
	}
	if i := status.Import; i != nil && i.Stage != "" {
		s.Parameters = map[string]string{ImportParameter: string(i.Stage)}
	}
	if status.NotOwned {
		s.Owner = Foreign
	}
	if status.Plan != nil && !status.Plan.Deletion {
		s.ChangeSet = &ChangeSet{State: ChangeSetReady, Changes: status.Plan.Changes, Resets: status.Plan.Resets}
	}
	return s
}

// Differs reports whether a listed stack (nil if the listing had none of that name) disagrees with status.
func Differs(status *v1alpha1.ObjectStatus, listed *Stack) bool {
	recorded := Recorded(status)
	switch {
	case recorded == nil && status.NotOwned:
		// An update can change its owner.
		return listed == nil || !listed.Status.InProgress() && listed.Version != status.StackVersion
	case recorded == nil && status.StackID != "":
		// The stack is gone. A namesake may be the object's own, and gets a look each time that it comes to rest.
		return listed != nil && (listed.ID == status.StackID || !listed.Status.InProgress() && listed.Version != status.StackVersion)
	case recorded == nil || listed == nil:
		return (recorded == nil) != (listed == nil)
	case recorded.ID != listed.ID || recorded.Status != listed.Status:
		return true
	}
	// The version of a stack in flight is read when it comes to rest.
	return !listed.Status.InProgress() && recorded.Version != listed.Version
}

// InFlight reports whether status shows an operation whose end is still to be seen.
func InFlight(status *v1alpha1.ObjectStatus) bool {
	return status.StackID != "" && Status(status.ResourceStatus).InProgress()
}
