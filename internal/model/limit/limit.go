// Package limit bounds the time and memory that a model, or an object's values, can take. It counts work rather
// than measures it, so the same input is refused on every machine. docs/models.md states the limits.
package limit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/aws-operator/aws-operator/internal/template"
)

// The limits on one computation, such as a load, a merge or a render.
const (
	maxSteps  = 5_000_000 // about a second in all
	maxMemory = 32 << 20
	// maxSpecNodes is below template.MaxNodes because every worker keeps a spec for a whole reconcile.
	maxSpecNodes = 50_000
)

// TemplateBytes is CloudFormation's limit on a template.
const TemplateBytes = 1_000_000

// What things cost.
const (
	BytesPerStep = 64  // of text that is read or copied
	BytesPerNode = 128 // of a template.Node with its place in a list or mapping
)

// The errors name the limits, and quote no value.
var (
	ErrSteps    = fmt.Errorf("the work exceeds the cost limit of %d steps; use shorter lists, strings and patterns", maxSteps)
	ErrMemory   = fmt.Errorf("what is built exceeds the memory limit of %d MiB; use shorter lists, strings and patterns", maxMemory>>20)
	ErrValue    = fmt.Errorf("a value exceeds the limit of %d nodes or %d MiB; use shorter lists and strings", template.MaxNodes, template.MaxExpandedBytes>>20)
	ErrSpec     = fmt.Errorf("with its defaults and outside values the spec exceeds the limit of %d nodes or %d MiB", maxSpecNodes, template.MaxExpandedBytes>>20)
	ErrDepth    = fmt.Errorf("nesting is deeper than the limit of %d levels", template.MaxDepth)
	ErrTemplate = errors.New("the result is larger than CloudFormation's limit of 1 MB")
)

// Size is the size of a value as if nothing in it were shared. Each scalar, key, list and map is a node.
type Size struct{ Nodes, Bytes int }

// Add adds another size.
func (s *Size) Add(other Size) { s.Nodes, s.Bytes = s.Nodes+other.Nodes, s.Bytes+other.Bytes }

// Steps returns what reading the whole value costs.
func (s Size) Steps() int { return s.Nodes + s.Bytes/BytesPerStep }

// FitsValue reports whether an expression may have a value of this size.
func (s Size) FitsValue() bool {
	return s.Nodes <= template.MaxNodes && s.Bytes <= template.MaxExpandedBytes
}

// FitsSpec reports whether a spec may have this size.
func (s Size) FitsSpec() bool { return s.Nodes <= maxSpecNodes && s.Bytes <= template.MaxExpandedBytes }

// Budget is what one computation has used. Spend before doing the work. Once a limit is passed, every method
// returns that error. The zero value is ready for use.
type Budget struct {
	steps, memory, template int
	patterns                map[string]*Regexp
	err                     error
}

// Spend counts steps of work, and bytes that may stay in use. Nothing is given back.
func (b *Budget) Spend(steps, memory int) error {
	b.steps, b.memory = b.steps+steps, b.memory+memory
	switch {
	case b.steps > maxSteps:
		return b.Refuse(ErrSteps)
	case b.memory > maxMemory:
		return b.Refuse(ErrMemory)
	}
	return b.err
}

// AddToTemplate counts a part of the template that is being rendered.
func (b *Budget) AddToTemplate(part Size) error {
	if b.template += part.Nodes + part.Bytes; b.template > TemplateBytes {
		return b.Refuse(ErrTemplate)
	}
	return b.Spend(part.Steps(), part.Nodes*BytesPerNode)
}

// Refuse ends the computation because of some limit.
func (b *Budget) Refuse(err error) error {
	b.err = cmp.Or(b.err, err)
	return b.err
}

// Err returns the limit that was passed, or nil.
func (b *Budget) Err() error { return b.err }

// turns has room for two, so that one slow computation holds up no other.
var turns = make(chan struct{}, 2)

// TakeTurn waits until few other computations are running, so that more workers do not mean more memory. They do
// no I/O, so the wait is short. Call done at the end, and do not nest turns.
func TakeTurn() (done func()) {
	turns <- struct{}{}
	return func() { <-turns }
}
