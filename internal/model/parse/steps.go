package parse

import (
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
)

func compileStepRules(p *problems, env *expr.Env, m *model.Model) {
	if len(m.StepRules()) == 0 {
		return
	}
	env = env.Untracked()
	for _, name := range []string{"self", "oldSelf"} {
		var err error
		env, err = env.With(name, expr.TypeOf(m.Spec))
		p.addError(m.Spec.Line, err)
	}
	for i, r := range m.Spec.Rules {
		if r.Scope != model.ScopeStep {
			continue
		}
		m.Spec.Rules[i].Expr = compileCEL(p, env, r.Line, r.Rule, model.Boolean)
		for _, name := range r.Selected() {
			if f := m.Spec.Child(name); !p.any() && (f == nil || !f.Inline()) {
				p.add(r.Line, "write self.NAME or oldSelf.NAME", "a step rule must name a field that users type at each use of self and oldSelf")
			}
		}
	}
}
