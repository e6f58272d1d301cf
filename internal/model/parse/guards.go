package parse

import (
	"slices"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// guard is a condition that is known to hold, or not to, at a position.
type guard struct {
	condition string
	holds     bool
}

func (at position) under(condition string, holds bool) position {
	at.guards = append(slices.Clip(at.guards), guard{condition, holds})
	return at
}

// needsGuard reports whether a parameter may be unset at a position.
func (c compiler) needsGuard(p *model.Parameter, at position) bool {
	if !p.Optional || at.comparison {
		return false
	}
	prover := prover{compiler: c, parameter: p, steps: 1000}
	return !slices.ContainsFunc(at.guards, func(g guard) bool { return prover.named(g.condition, g.holds) })
}

// prover decides whether a condition's outcome implies that a parameter is set.
type prover struct {
	compiler
	parameter *model.Parameter
	steps     int // ends cycles
}

func (v *prover) named(name string, holds bool) bool {
	if own := v.ownConditions[name]; own != nil {
		return v.implies(own, holds)
	}
	generated, ok := v.symbols.Conditions[name]
	return ok && holds && v.followsFrom(generated.Parameter)
}

// followsFrom reports whether the parameter is set whenever other is: a required field is, once its parent is present.
func (v *prover) followsFrom(other *model.Parameter) bool {
	known := other.Presence
	if other.Optional {
		known = other.Field
	}
	for f := v.parameter.Field; f != nil && f.Required && known != nil; f = f.Parent {
		if slices.Contains(known.Ancestry(), f.Parent) {
			return true
		}
	}
	return other == v.parameter
}

func (v *prover) implies(n *template.Node, holds bool) bool {
	if v.steps--; v.steps < 0 || !v.p.spend(n.Line, 1+len(n.Pairs)/16, 0) {
		return false
	}
	if name := n.Get("Condition"); name != nil {
		return v.named(name.Scalar(), holds)
	}
	name, argument := n.Call()
	operands := argument.Elements()
	switch {
	case name == "Fn::Not" && len(operands) == 1:
		return v.implies(operands[0], !holds)
	case name == "Fn::And" && holds, name == "Fn::Or" && !holds:
		return slices.ContainsFunc(operands, func(operand *template.Node) bool { return v.implies(operand, holds) })
	case name == "Fn::And", name == "Fn::Or":
		return !slices.ContainsFunc(operands, func(operand *template.Node) bool { return !v.implies(operand, holds) })
	case name == "Fn::Equals" && len(operands) == 2:
		return v.compares(operands[0], operands[1], holds) || v.compares(operands[1], operands[0], holds)
	}
	return false
}

// compares recognises "equals some text" and "does not equal the empty string".
func (v *prover) compares(value, literal *template.Node, equal bool) bool {
	if joined := value.Get("Fn::Join").Elements(); len(joined) == 2 {
		value = joined[1]
	}
	return value.Get("Ref").Scalar() == v.parameter.Name && literal.IsScalar() && equal == (literal.Text != "")
}
