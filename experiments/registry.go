package experiments

import "fmt"

// A registry holds named parts in the order of their registration. Parts register from init
// functions, so lookups need no lock.
type registry[T any] struct {
	names   []string
	entries map[string]T
}

func (r *registry[T]) addEntry(name string, entry T) {
	if _, exists := r.entries[name]; exists {
		panic(fmt.Sprintf("experiments: %T %q is registered twice", entry, name))
	}
	if r.entries == nil {
		r.entries = map[string]T{}
	}
	r.names = append(r.names, name)
	r.entries[name] = entry
}

func (r *registry[T]) getEntry(name string) (T, bool) {
	entry, ok := r.entries[name]
	return entry, ok
}

func (r *registry[T]) getAll() []T {
	all := make([]T, len(r.names))
	for i, name := range r.names {
		all[i] = r.entries[name]
	}
	return all
}
