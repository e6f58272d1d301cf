package stack

import (
	"fmt"
	"strings"

	"github.com/aws-operator/aws-operator/pkg/apis/serviceoperator/v1alpha1"
)

// Move is an adoption of the stack of one other object.
type Move struct {
	From Identity
	// Refusal says why the move is not allowed, and how to allow it.
	Refusal string
	// Exists is true while that object does, and Target is then where its stack is, if it has one. Unknown is true if
	// the operator cannot tell.
	Exists, Unknown bool
	Target          *v1alpha1.Target
}

// Waits reports whether the stack may still be the other object's. m may be nil.
func (m *Move) Waits() bool { return m != nil && (m.Exists || m.Unknown) }

// Owns judges a stack by its tags. A move, which may need no permission, takes no stack but the one that it names.
func (p Policy) Owns(tags map[string]string, pinnedCluster string) Ownership {
	ownership := p.Identity.Owns(tags, pinnedCluster, p.AdoptFromCluster)
	switch {
	case p.Move != nil && OwnerOf(tags) == p.Move.From:
		return Unowned
	case p.Move != nil && ownership == Unowned:
		return Foreign
	}
	return ownership
}

// MayFind reports whether a search by name may settle on a stack with these tags.
func (p Policy) MayFind(tags map[string]string) bool {
	if p.Move == nil {
		return p.Identity.MayBe(tags)
	}
	return OwnerOf(tags) == p.Identity || OwnerOf(tags) == p.Move.From && !p.Move.Waits()
}

// wouldFind reports whether the search will come to the other object's stack.
func (s situation) wouldFind(theirs, own *v1alpha1.Target) bool {
	defaultNames := own.StackName == s.want.Identity.StackName() && theirs.StackName == s.want.Move.From.StackName()
	return LocationOf(theirs) == LocationOf(own) && (theirs.StackName == own.StackName || defaultNames)
}

// waitForMove stands in for a create, and for the adoption while the other object exists.
func (s situation) waitForMove() Decision {
	move, own := s.want.Move, s.status.Target
	from := fmt.Sprintf("%s %s/%s", move.From.Kind, move.From.Namespace, move.From.Name)
	switch theirs := move.Target; {
	case s.status.Applied != nil && s.live == nil:
		return stalled(v1alpha1.ReasonStackLost, "The stack was deleted outside the operator. To create it again, empty, remove spec.stack.adoptFrom and adopt. "+
			"A stateful kind then asks for a retry.")
	case move.Unknown:
		d := stalled(v1alpha1.ReasonWaitingForInput, "The operator cannot list that kind or namespace, so it cannot tell whether %s is gone. Correct spec.stack.adoptFrom.", from)
		d.Wait = slowRetry
		return d
	case !move.Exists:
		return stalled(v1alpha1.ReasonWaitingForInput, "%s has left no working stack under the names that were tried, and adoptFrom creates none. "+
			"If its stack has another name or region, create this object with those in spec.stack. For a new stack, delete this object and create it without adopt and adoptFrom.", from)
	case theirs != nil && own != nil && !s.wouldFind(theirs, own):
		return stalled(v1alpha1.ReasonWaitingForInput, "The stack of %s is %s in %s, where this object would not find it. "+
			"Create this object again in that account, with that spec.stack.name and region.", from, theirs.StackName, LocationOf(theirs))
	case s.want.Problem != nil:
		// It is better heard of while the other object still runs the stack.
		return s.want.Problem.Decision()
	}
	return act(None, v1alpha1.ReasonWaitingForInput, "Waiting for "+from+" to be deleted, which now leaves its stack to this object.")
}

// howToTake is the spec that takes the stack of another object of the cluster.
func (s situation) howToTake(owner Identity) string {
	id := s.want.Identity
	var parts []string
	for _, part := range [][3]string{{"kind", owner.Kind, id.Kind}, {"namespace", owner.Namespace, id.Namespace}, {"name", owner.Name, id.Name}} {
		if part[1] != part[2] {
			parts = append(parts, fmt.Sprintf("%s: %q", part[0], part[1]))
		}
	}
	return "spec.stack.adopt: true and spec.stack.adoptFrom: {" + strings.Join(parts, ", ") + "}"
}
