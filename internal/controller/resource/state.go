package resource

import (
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/aws-operator/aws-operator/internal/object"
	"github.com/aws-operator/aws-operator/internal/redact"
)

// refreshRequest says that an object's stack must be read.
type refreshRequest struct {
	wanted bool
	// token and at are those of the message that said the stack is at rest.
	token string
	at    time.Time
	// rollingBack is true if the message said instead that a rollback has begun. It then has no token.
	rollingBack bool
	// repeats counts how often a stale read or a refused call has asked for another read.
	repeats int
	// staleReads counts the stale reads in a row, and staleSince is when the first was made.
	staleReads int
	staleSince time.Time
	// earlierRetry is the retry annotation from before status reported AWSUnavailable.
	earlierRetry string
}

// objectState is what is kept of an object between reconciles. Under current CRDs, losing it costs only calls, or a
// second retry of a lost stack: the sweep at start finds whatever a lost request stood for.
type objectState struct {
	refresh refreshRequest
	// reading is true while a reconcile that took a refresh request runs.
	reading bool
	// newest is the newest resource version seen outside the cache, or unknownVersion.
	newest       string
	topicRefusal topicRefusal
	gone         goneSources
	// recreateStackID is the ID of a lost stack that a retry has asked to make again.
	recreateStackID string
	// secrets and pruned are those of the object with that UID.
	pruned  prunedStatus
	secrets *redact.Secrets
	uid     types.UID
}

// unknownVersion is newer than any that the cache has.
const unknownVersion = "unknown"

type objectStates struct {
	mu    sync.Mutex
	byKey map[object.Key]objectState
}

// update returns the state as change has left it.
func (s *objectStates) update(key object.Key, change func(*objectState)) objectState {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byKey == nil {
		s.byKey = map[object.Key]objectState{}
	}
	state := s.byKey[key]
	if change(&state); state == (objectState{}) {
		delete(s.byKey, key)
	} else {
		s.byKey[key] = state
	}
	return state
}

func (s *objectStates) get(key object.Key) objectState {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byKey[key]
}

// requestRefresh keeps the newer of two pending requests.
func (s *objectStates) requestRefresh(key object.Key, next refreshRequest) {
	s.update(key, func(state *objectState) {
		if !state.refresh.wanted || next.at.After(state.refresh.at) {
			state.refresh = next
		}
	})
}

// takeRefresh removes the pending request, which counts as under way until end is called.
func (s *objectStates) takeRefresh(key object.Key) (taken refreshRequest, end func()) {
	s.update(key, func(state *objectState) {
		taken, state.refresh, state.reading = state.refresh, refreshRequest{}, state.refresh.wanted
	})
	return taken, func() { s.update(key, func(state *objectState) { state.reading = false }) }
}

func (s *objectStates) setNewest(key object.Key, resourceVersion string) {
	s.update(key, func(state *objectState) { state.newest = resourceVersion })
}

// secretsOf starts afresh for a new object of an old name.
func (s *objectStates) secretsOf(obj *object.Object) *redact.Secrets {
	return s.update(obj.Key(), func(state *objectState) {
		if state.secrets == nil || state.uid != obj.UID {
			state.secrets, state.pruned, state.uid = &redact.Secrets{}, prunedStatus{}, obj.UID
		}
	}).secrets
}

// knownSecrets is secretsOf for an object that may be out of date or gone, and so must change nothing.
func (s *objectStates) knownSecrets(obj *object.Object) *redact.Secrets {
	if state := s.get(obj.Key()); state.secrets != nil && state.uid == obj.UID {
		return state.secrets
	}
	return &redact.Secrets{}
}

func (s *objectStates) forget(key object.Key) {
	s.update(key, func(state *objectState) { *state = objectState{} })
}
