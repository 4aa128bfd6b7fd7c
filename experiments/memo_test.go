package experiments

import (
	"errors"
	"testing"
)

func TestMemoIsBoundedInEntriesAndBytes(t *testing.T) {
	for byteCount, retainedCount := range map[int64]int{1: maxMemoEntries, maxMemoBytes / 2: 3, 2 * maxMemoBytes: 1} {
		var memo Memo[int]
		computeCount := 0
		get := func(key int) {
			if value, _ := memo.Get(key, byteCount, func() (int, error) { computeCount++; return key, nil }); value != key {
				t.Fatalf("got %d for the key %d", value, key)
			}
		}
		for key := range retainedCount + 1 {
			get(key)
		}
		for key := retainedCount; key >= 0; key-- {
			get(key)
		}
		if computeCount != retainedCount+2 {
			t.Errorf("entries of %d bytes: %d computations, expected only the oldest of %d to be repeated", byteCount, computeCount, retainedCount+1)
		}
	}
}

func TestMemoRetainsNoError(t *testing.T) {
	var memo Memo[int]
	_, err := memo.Get("key", 1, func() (int, error) { return 0, errors.New("failed") })
	if value, _ := memo.Get("key", 1, func() (int, error) { return 7, nil }); err == nil || value != 7 {
		t.Errorf("got the error %v, then the value %d", err, value)
	}
}
