package experiments

import (
	"encoding/json"
	"slices"
	"sync"
)

// The realizations of a cell run one after another, so a memo need only cover the cells in progress.
// More entries save recomputing the laws for each size of a sweep over seeds or dimensions.
const (
	maxMemoEntries = 64
	maxMemoBytes   = 256 << 20 // beside the latest entry
)

// EstimateMemoBytes bounds what a [Memo] retains beside its latest entry, if no entry is larger than entryBytes.
func EstimateMemoBytes(entryBytes int64) int64 { return min(maxMemoBytes, maxMemoEntries*entryBytes) }

// A Memo retains the latest results of a pure function, which many trials would compute again.
type Memo[V any] struct {
	mutex   sync.Mutex
	entries []*memoEntry[V] // oldest first
}

type memoEntry[V any] struct {
	key       string
	byteCount int64
	getResult func() (V, error)
}

// Get returns the result for the arguments, which it identifies by their JSON. Concurrent calls
// share one computation. byteCount is the size of the result. An error is not retained.
func (m *Memo[V]) Get(arguments any, byteCount int64, compute func() (V, error)) (V, error) {
	key, err := json.Marshal(arguments)
	if err != nil {
		return compute()
	}
	entry := m.getEntry(string(key), byteCount, compute)
	result, err := entry.getResult()
	if err != nil {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.entries = slices.DeleteFunc(m.entries, func(e *memoEntry[V]) bool { return e == entry })
	}
	return result, err
}

func (m *Memo[V]) getEntry(key string, byteCount int64, compute func() (V, error)) *memoEntry[V] {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	retainedBytes := int64(0)
	for _, entry := range m.entries {
		if entry.key == key {
			return entry
		}
		retainedBytes += entry.byteCount
	}
	for len(m.entries) >= maxMemoEntries || retainedBytes > maxMemoBytes {
		retainedBytes -= m.entries[0].byteCount
		m.entries = slices.Delete(m.entries, 0, 1)
	}
	entry := &memoEntry[V]{key, byteCount, sync.OnceValues(compute)}
	m.entries = append(m.entries, entry)
	return entry
}
