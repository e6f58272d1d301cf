package expr

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/aws-operator/aws-operator/internal/model"
	"github.com/aws-operator/aws-operator/internal/template"
)

// typeOf returns a field's CEL type. The names of struct types hold a space, so that no expression can spell one.
func typeOf(v model.View, f *model.Field) *types.Type {
	switch f.Type {
	case model.String:
		return types.StringType
	case model.Integer:
		return types.IntType
	case model.Number:
		return types.DoubleType
	case model.Boolean:
		return types.BoolType
	case model.Object:
		return types.NewObjectType("object " + model.JoinPath(string(v), f.Path))
	case model.List, model.StringList:
		return types.NewListType(typeOf(v, f.Items))
	case model.Map:
		return types.NewMapType(types.StringType, typeOf(v, f.Values))
	case model.FreeObject:
		return types.NewMapType(types.StringType, types.DynType)
	default:
		return types.DynType
	}
}

// structure is a CEL struct type whose values are maps.
type structure struct {
	field   *model.Field // nil for object and for a map's entry
	members map[string]*types.FieldType
	fields  map[string]*model.Field
}

// structures gives the type checker the field tree. It is only written to while a model is compiled.
type structures struct {
	types.Provider
	byName         map[string]*structure
	usesProperties bool
}

func (s *structures) FindStructType(name string) (*types.Type, bool) {
	if s.byName[name] != nil {
		return types.NewTypeTypeWithParam(types.NewObjectType(name)), true
	}
	return s.Provider.FindStructType(name)
}

func (s *structures) FindStructFieldType(name, key string) (*types.FieldType, bool) {
	if found := s.byName[name]; found != nil {
		t, ok := found.members[key]
		return t, ok
	}
	return s.Provider.FindStructFieldType(name, key)
}

// addFields declares the type of each object in a view.
func (s *structures) addFields(v model.View, root *model.Field) {
	root.Walk(func(f *model.Field) {
		if f.Type != model.Object {
			return
		}
		object := &structure{field: f, members: map[string]*types.FieldType{}, fields: map[string]*model.Field{}}
		for _, child := range f.Fields {
			if !child.Secret {
				object.members[v.Key(child)] = member(v.Key(child), child.Path, typeOf(v, child))
				object.fields[v.Key(child)] = child
			}
		}
		s.byName[typeOf(v, f).TypeName()] = object
	})
}

// add declares a struct type that is not a field's.
func (s *structures) add(name string, members map[string]*types.Type) *types.Type {
	object := &structure{members: map[string]*types.FieldType{}}
	for key, t := range members {
		object.members[key] = member(key, key, t)
	}
	s.byName[name] = object
	return types.NewObjectType(name)
}

// member reads an unset list, map or object as empty, and refuses an unset scalar.
func member(key, path string, t *types.Type) *types.FieldType {
	get := func(object any) any {
		entries, _ := object.(map[string]any)
		return entries[key]
	}
	return &types.FieldType{
		Type:  t,
		IsSet: func(object any) bool { return get(object) != nil },
		GetFrom: func(object any) (any, error) {
			switch value := get(object); {
			case value != nil:
				return value, nil
			case t.Kind() == types.ListKind:
				return []any{}, nil
			case t.Kind() == types.MapKind || t.Kind() == types.StructKind:
				return map[string]any{}, nil
			}
			return nil, &model.FieldError{Path: path, Err: fmt.Errorf("spec.%s is unset (the model can read it as .?%s)", path, key)}
		},
	}
}

// unwrap returns the type inside an optional.
func unwrap(t *types.Type) (inner *types.Type, optional bool) {
	if t.Kind() == types.OpaqueKind && t.TypeName() == types.OptionalType.TypeName() && len(t.Parameters()) == 1 {
		return t.Parameters()[0], true
	}
	return t, false
}

// Type is the type of a variable.
type Type struct {
	cel *types.Type
	// IsObject is true for a structure, which unlike a scalar needs a key to identify it.
	IsObject bool
	// Keys are the members that identify an item of a list or map, with the field of each that is one.
	Keys map[string]*model.Field
}

// TypeOf returns the type of a field.
func TypeOf(f *model.Field) Type { return Type{cel: typeOf(model.ViewSpec, f)} }

// ItemType returns the type of the items that a loop over x visits. It is dyn after an error, and for a nil x.
func (e *Env) ItemType(x *Expression) (Type, error) {
	item := Type{cel: types.DynType, Keys: map[string]*model.Field{}}
	if x == nil {
		return item, nil
	}
	switch t, _ := unwrap(x.result); t.Kind() {
	case types.ListKind:
		item.cel = t.Parameters()[0]
	case types.MapKind:
		item.cel = e.types.add("entry of "+t.String(), map[string]*types.Type{"key": types.StringType, "value": t.Parameters()[1]})
	case types.DynKind:
	default:
		return item, &template.Error{Message: fmt.Sprintf("the CEL %s gives %s", model.QuoteCEL(x.source), t), Hint: "loop over a list or a map"}
	}
	s := e.types.byName[item.cel.TypeName()]
	item.IsObject = s != nil || item.cel.Kind() == types.MapKind
	if s != nil && s.field == nil {
		item.Keys["key"] = nil
	} else if s != nil && s.field.Parent != nil {
		item.Keys = maps.Clone(s.fields)
		maps.DeleteFunc(item.Keys, func(_ string, f *model.Field) bool { return !slices.Contains(s.field.Parent.Key, f.Name) })
	}
	return item, nil
}
