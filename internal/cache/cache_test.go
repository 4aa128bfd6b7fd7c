package cache_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/w2lab/w2lab/internal/cache"
)

// writeEntries stores each value under its own hash, concurrently, through one Writer.
func writeEntries(t *testing.T, directory string, values ...string) {
	t.Helper()
	writer, err := cache.NewWriter(directory)
	if err != nil {
		t.Error(err)
		return
	}
	var group sync.WaitGroup
	for _, value := range values {
		group.Go(func() {
			if err := writer.PutEntry(cache.ComputeKey([]byte(value)), []byte(value)); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if err := writer.Close(); err != nil {
		t.Error(err)
	}
}

// countEntries returns the number of entries served, and fails the test if one has another's value.
func countEntries(t *testing.T, directory string) (count int) {
	t.Helper()
	cache.ScanEntries(directory, func(cache.Key) bool { return true }, func(key cache.Key, value []byte) {
		count++
		if key != cache.ComputeKey(value) {
			t.Errorf("key %x has the value %.40q", key, value)
		}
	})
	return count
}

func TestConcurrentWritersShareADirectory(t *testing.T) {
	directory := filepath.Join(t.TempDir(), "cache")
	var group sync.WaitGroup
	for index := range 4 {
		group.Go(func() {
			writeEntries(t, directory, fmt.Sprint(index), strings.Repeat(fmt.Sprint(index), 1<<17), fmt.Sprint("a b ", index))
		})
	}
	group.Wait()
	if count := countEntries(t, directory); count != 12 {
		t.Errorf("%d entries, expected 12", count)
	}
	var visited []string
	cache.ScanEntries(directory, func(key cache.Key) bool { return key == cache.ComputeKey([]byte("2")) },
		func(_ cache.Key, value []byte) { visited = append(visited, string(value)) })
	if len(visited) != 1 || visited[0] != "2" {
		t.Errorf("a request for one key visited %.40q", visited)
	}
}

func TestCorruptedEntriesAreAbsent(t *testing.T) {
	directory := t.TempDir()
	writeEntries(t, directory, "first", "other")
	paths, _ := filepath.Glob(filepath.Join(directory, "*"))
	original, err := os.ReadFile(paths[0])
	if err != nil {
		t.Fatal(err)
	}
	for offset := len(original) / 2; offset < len(original)-1; offset++ { // every byte of the second entry
		flipped := []byte(string(original))
		flipped[offset] ^= 1
		for name, content := range map[string][]byte{"truncation": original[:offset], "bit flip": flipped} {
			if err := os.WriteFile(paths[0], content, 0o666); err != nil {
				t.Fatal(err)
			}
			if count := countEntries(t, directory); count != 1 {
				t.Errorf("%s at offset %d: %d entries, expected 1", name, offset, count)
			}
		}
	}
}

func TestUnusedWriterLeavesNoFile(t *testing.T) {
	directory := t.TempDir()
	writeEntries(t, directory)
	if entries, err := os.ReadDir(directory); err != nil || len(entries) != 0 {
		t.Errorf("directory entries %v, error %v", entries, err)
	}
}

func TestUnwritableDirectoryFailsImmediately(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := cache.NewWriter(path); err == nil || !strings.Contains(err.Error(), "cannot write") {
		t.Errorf("error is %v", err)
	}
}
