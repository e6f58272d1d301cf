// Package multimap is an index for caches that have an entry for every object. Most keys have one value there, for
// which client-go's indexes would keep a whole set.
package multimap

import "slices"

// Map holds the values of each key. Its slices change in place, so a reader copies what it keeps.
type Map[K, V comparable] map[K][]V

// Move takes a value from the keys that it had, and files it under those that it has now.
func (m Map[K, V]) Move(value V, had, has []K) {
	if slices.Equal(had, has) {
		return
	}
	for _, key := range had {
		if m[key] = slices.DeleteFunc(m[key], func(v V) bool { return v == value }); len(m[key]) == 0 {
			delete(m, key)
		}
	}
	for i, key := range has {
		if !slices.Contains(has[:i], key) {
			m[key] = append(m[key], value)
		}
	}
}
