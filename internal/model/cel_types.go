package model

import (
	"fmt"
	"maps"
	"slices"

	"github.com/google/cel-go/common/types"
)

// view is a way for CEL to see the field tree, named after its variable.
type view string

const (
	viewSpec       view = "spec"
	viewProperties view = "properties"
)

// key returns a field's name in the view.
func (v view) key(f *Field) string {
	if v == viewProperties {
		return f.As
	}
	return f.Name
}

// typeOf returns a field's CEL type. The names of struct types hold a space, so that no expression can spell one.
func (v view) typeOf(f *Field) *types.Type {
	switch f.Type {
	case String:
		return types.StringType
	case Integer:
		return types.IntType
	case Number:
		return types.DoubleType
	case Boolean:
		return types.BoolType
	case Object:
		return types.NewObjectType("object " + joinPath(string(v), f.Path))
	case List, StringList:
		return types.NewListType(v.typeOf(f.Items))
	case Map:
		return types.NewMapType(types.StringType, v.typeOf(f.Values))
	case FreeObject:
		return types.NewMapType(types.StringType, types.DynType)
	default:
		return types.DynType
	}
}

func celType(f *Field) *types.Type { return viewSpec.typeOf(f) }

// structure is a CEL struct type whose values are maps.
type structure struct {
	field   *Field // nil for object and for a map's entry
	members map[string]*types.FieldType
	fields  map[string]*Field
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

func (s *structures) FindStructFieldNames(name string) ([]string, bool) {
	if found := s.byName[name]; found != nil {
		return slices.Sorted(maps.Keys(found.members)), true
	}
	return s.Provider.FindStructFieldNames(name)
}

func (s *structures) FindStructFieldType(name, key string) (*types.FieldType, bool) {
	if found := s.byName[name]; found != nil {
		t, ok := found.members[key]
		return t, ok
	}
	return s.Provider.FindStructFieldType(name, key)
}

// addFields declares the type of each object in a view.
func (s *structures) addFields(v view, root *Field) {
	root.Walk(func(f *Field) {
		if f.Type != Object {
			return
		}
		object := &structure{field: f, members: map[string]*types.FieldType{}, fields: map[string]*Field{}}
		for _, child := range f.Fields {
			if !child.Secret {
				object.members[v.key(child)] = member(v.key(child), child.Path, v.typeOf(child))
				object.fields[v.key(child)] = child
			}
		}
		s.byName[v.typeOf(f).TypeName()] = object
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
			return nil, fmt.Errorf("spec.%s is unset (the model can read it as .?%s)", path, key)
		},
	}
}

// visible returns a normalised value as the view shows it.
func (v view) visible(f *Field, value any) (any, error) {
	var err error
	switch given := value.(type) {
	case []any:
		if f.Items == nil || f.Items.Type.IsScalar() {
			return given, nil
		}
		items := make([]any, len(given))
		for i := 0; i < len(given) && err == nil; i++ {
			items[i], err = v.visible(f.Items, given[i])
		}
		return items, err
	case map[string]any:
		if f.Type != Object && f.Type != Map {
			return given, nil
		}
		entries := make(map[string]any, len(given))
		for key, entry := range given {
			child := f.Values
			if f.Type == Object {
				child = f.Child(key)
				key = v.key(child)
			}
			if child.Driver == DriverOnly {
				continue
			}
			if entries[key], err = v.visible(child, entry); err != nil {
				return nil, err
			}
		}
		if len(entries) == 1 && entries["Ref"] != nil && f.parent != nil {
			return nil, invalid(f.Path, "would reach CloudFormation as the function Ref; set another of its fields too")
		}
		return entries, nil
	}
	return value, nil
}
