package guardrail

import (
	"fmt"
	"strings"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
	"github.com/aws-operator/aws-operator/internal/model/limit"
	"github.com/aws-operator/aws-operator/internal/stack"
	"github.com/aws-operator/aws-operator/internal/template"
)

type rule struct {
	*expr.Expression
	// message is the author's, or else the rule itself.
	message string
}

func (g *Guardrail) compileRules() {
	if len(g.spec.Rules) == 0 {
		return
	}
	defer limit.TakeTurn()()
	path := specPath.Child("rules")
	env, err := expr.NewGuardrailEnv(&limit.Budget{})
	if err != nil {
		g.addMistake(path, "%v", err)
		return
	}
	for i, source := range g.spec.Rules {
		compiled, err := env.Compile(source.Rule, model.Boolean)
		if err != nil {
			g.addMistake(path.Index(i).Child("rule"), "%v", err)
			continue
		}
		message := strings.TrimSuffix(template.OneLine(source.Message), ".")
		if message == "" {
			message = model.QuoteCEL(source.Rule) + " must be true"
		}
		g.rules = append(g.rules, rule{compiled, message})
	}
}

// checkRules runs the rules of a Guardrail that has no mistakes. They share one budget, as a model's expressions do.
func (g *Guardrail) checkRules(subject Subject) (found []Violation) {
	if len(g.rules) == 0 {
		return nil
	}
	variables := variablesOf(subject)
	for i, r := range g.rules {
		if why := subject.Unknown.affects(r); why != "" {
			found = append(found, g.undecided(fmt.Sprintf("rules[%d]", i), why))
		} else if holds, err := r.Test(variables); err != nil {
			found = append(found, g.violation("cannot evaluate rules[%d] (%s): %s. Set what the rule reads, or ask an administrator to correct the rule.",
				i, r.message, shorten(err.Error())))
		} else if !holds {
			found = append(found, g.violation("forbids this by rules[%d]: %s. Change the spec or its inputs, or ask an administrator.", i, r.message))
		}
		if variables.budget.Err() != nil {
			break
		}
	}
	return found
}

// variables is the model.Activation of one Guardrail's rules.
type variables struct {
	byName map[string]any
	budget limit.Budget
}

func variablesOf(subject Subject) *variables {
	obj := subject.Object
	identity := map[string]any{"kind": obj.Kind, "name": obj.Name, "namespace": obj.Namespace}
	if subject.Content != nil {
		identity["clusterName"] = subject.Content.Tags[stack.TagCluster]
	} else if obj.Status.Target != nil {
		identity["clusterName"] = obj.Status.Target.ClusterName
	}
	byName := map[string]any{"object": identity, "region": subject.Region}
	// Without values a rule that reads spec errs, where an empty spec would let it pass.
	if subject.Values != nil {
		cluster, _ := identity["clusterName"].(string)
		if spec, err := subject.Values.ResolvedSpec(obj.Name, obj.Namespace, cluster); err == nil {
			byName["spec"] = spec
		}
	}
	return &variables{byName: byName}
}

func (v *variables) ResolveName(name string) (any, bool) {
	value, ok := v.byName[name]
	return value, ok
}

func (v *variables) Budget() *limit.Budget { return &v.budget }
