package model

// View is a way for CEL to see the field tree, named after its variable.
type View string

// The views: as users spell the fields, and as CloudFormation does.
const (
	ViewSpec       View = "spec"
	ViewProperties View = "properties"
)

// Key returns a field's name in the view.
func (v View) Key(f *Field) string {
	if v == ViewProperties {
		return f.As
	}
	return f.Name
}

// visible returns a normalised value as the view shows it.
func (v View) visible(f *Field, value any) (any, error) {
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
				key = v.Key(child)
			}
			if child.Driver == DriverOnly {
				continue
			}
			if entries[key], err = v.visible(child, entry); err != nil {
				return nil, err
			}
		}
		if len(entries) == 1 && entries["Ref"] != nil && f.Parent != nil {
			return nil, invalid(f.Path, "would reach CloudFormation as the function Ref; set another of its fields too")
		}
		return entries, nil
	}
	return value, nil
}
