package parse

import (
	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/model/expr"
)

// checkProtections refuses protectsDeletion where setting the field's parameter to "false" would not lift the
// protection, or where the object does not show whether it is on.
func checkProtections(p *problems, spec *model.Field, env *expr.Env) {
	for _, f := range spec.Find(func(f *model.Field) bool { return f.ProtectsDeletion }) {
		switch {
		case f.Repeated():
			p.add(f.Line, "move it out", "%s is inside a list or map, so it has no parameter for protectsDeletion to switch off", f.Path)
		case f.Immutable || f.UnderImmutable() || f.Enum != nil:
			p.add(f.Line, "remove immutable or enum", "%s has protectsDeletion, so users must be able to set it to false", f.Path)
		case f.Secret || f.DefaultFrom != "" || f.Driver != "" || f.ParameterDefault != nil || f.ParameterType != "":
			p.add(f.Line, "remove secret, defaultFrom, driver, parameterDefault and parameterType",
				"%s has protectsDeletion, so its parameter must be the true or false that the object shows", f.Path)
		case env.Read[f]:
			p.add(f.Line, "use only !Ref "+f.Parameter+" or the condition Is"+f.Parameter,
				"%s has protectsDeletion, so its parameter alone must carry it, but CEL reads it too", f.Path)
		case !env.Used[f]:
			p.add(f.Line, "write !Ref "+f.Parameter+" in the template", "%s has protectsDeletion, but the template does not use it", f.Path)
		}
	}
}
