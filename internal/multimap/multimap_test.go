package multimap

import (
	"reflect"
	"testing"
)

func TestAValueIsUnderEachOfItsKeysOnceAndLeavesNoKeyBehind(t *testing.T) {
	m := Map[string, int]{}
	m.Move(1, nil, []string{"a", "b", "a"})
	m.Move(2, nil, []string{"b"})
	if want := (Map[string, int]{"a": {1}, "b": {1, 2}}); !reflect.DeepEqual(m, want) {
		t.Errorf("after adding: %v", m)
	}
	m.Move(1, []string{"a", "b", "a"}, []string{"b", "c"})
	m.Move(2, []string{"b"}, nil)
	if want := (Map[string, int]{"b": {1}, "c": {1}}); !reflect.DeepEqual(m, want) {
		t.Errorf("after moving: %v", m)
	}
}
