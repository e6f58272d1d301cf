package model

import (
	"slices"

	"github.com/aws-operator/aws-operator/internal/template"
)

// guard is a condition that is known to hold, or not to, at a place.
type guard struct {
	condition string
	holds     bool
}

func (at place) under(condition string, holds bool) place {
	at.guards = append(slices.Clip(at.guards), guard{condition, holds})
	return at
}

// needsGuard reports whether a parameter may be unset at a place.
func (c compiler) needsGuard(p *parameter, at place) bool {
	if !p.optional || at.raw {
		return false
	}
	prover := prover{blueprint: c.blueprint, parameter: p, steps: 1000}
	return !slices.ContainsFunc(at.guards, func(g guard) bool { return prover.named(g.condition, g.holds) })
}

// prover decides whether a condition's outcome implies that a parameter is set.
type prover struct {
	*blueprint
	parameter *parameter
	steps     int // ends cycles
}

func (v *prover) named(name string, holds bool) bool {
	if own := v.root.Get("Conditions").Get(name); own != nil {
		return v.implies(own, holds)
	}
	generated, ok := v.names.conditions[name]
	return ok && holds && v.followsFrom(generated.parameter)
}

// followsFrom reports whether the parameter is set whenever other is: a required field is, once its parent is present.
func (v *prover) followsFrom(other *parameter) bool {
	known := other.presence
	if other.optional {
		known = other.field
	}
	for f := v.parameter.field; f != nil && f.Required && known != nil; f = f.parent {
		if within(known.Path, f.parent.Path) {
			return true
		}
	}
	return other == v.parameter
}

func (v *prover) implies(n *template.Node, holds bool) bool {
	if v.steps--; v.steps < 0 {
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
	return value.Get("Ref").Scalar() == v.parameter.name && literal.IsScalar() && equal == (literal.Text != "")
}
