// Package cache stores results by content key, in a directory that many processes and machines may share.
//
// Each process appends to its own log file, one line per entry: key, checksum, value. An entry
// therefore costs one write, no lock is needed, and directories merge by copying their files together.
// A truncated or corrupted line fails its checksum and counts as absent.
package cache

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/w2lab/w2lab/internal/files"
)

const (
	logSuffix    = ".log"
	syncInterval = 5 * time.Second // bounds the loss on a power failure; a killed process loses nothing
	keyEnd       = 2 * len(Key{})
	valueOffset  = keyEnd + len(" 01234567 ")
)

// A Key identifies an entry.
type Key [16]byte

// ComputeKey hashes a description of everything that a value depends on.
func ComputeKey(description []byte) Key {
	sum := sha256.Sum256(description)
	return Key(sum[:len(Key{})])
}

// ScanEntries calls visit for each valid entry in directory whose key isRequested accepts. The value
// is valid only during the call. Unreadable files are skipped, and their entries count as absent.
func ScanEntries(directory string, isRequested func(Key) bool, visit func(key Key, value []byte)) {
	entries, _ := os.ReadDir(directory)
	for _, e := range entries {
		if strings.HasSuffix(e.Name(), logSuffix) {
			scanFile(filepath.Join(directory, e.Name()), isRequested, visit)
		}
	}
}

func scanFile(path string, isRequested func(Key) bool, visit func(Key, []byte)) {
	f, err := os.Open(path)
	if err != nil {
		return
	}
	defer f.Close() //nolint:errcheck // read-only
	lines := bufio.NewScanner(f)
	lines.Buffer(make([]byte, 1<<16), 1<<31-1)
	for lines.Scan() {
		line := lines.Bytes()
		if len(line) < valueOffset {
			continue
		}
		var key Key
		if _, err := hex.Decode(key[:], line[:keyEnd]); err != nil || !isRequested(key) {
			continue
		}
		if value := line[valueOffset:]; bytes.Equal(line[:valueOffset], formatHeader(key, value)) {
			visit(key, value)
		}
	}
}

func formatHeader(key Key, value []byte) []byte {
	return fmt.Appendf(nil, "%x %08x ", key, crc32.Update(crc32.ChecksumIEEE(key[:]), crc32.IEEETable, value))
}

// A Writer appends entries to a log file. It is safe for concurrent use.
type Writer struct {
	mutex      sync.Mutex
	file       *os.File
	lastSync   time.Time
	hasEntries bool
}

// NewWriter creates a log file in directory, so that an unwritable directory fails before any work.
func NewWriter(directory string) (*Writer, error) {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return nil, files.WrapWriteError(directory, err)
	}
	f, err := os.OpenFile(filepath.Join(directory, rand.Text()+logSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, files.WrapWriteError(directory, err)
	}
	return &Writer{file: f, lastSync: time.Now()}, nil
}

// PutEntry stores a value, which must contain no line break.
func (w *Writer) PutEntry(key Key, value []byte) error {
	line := append(append(formatHeader(key, value), value...), '\n')
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.hasEntries = true
	_, err := w.file.Write(line)
	if err == nil && time.Since(w.lastSync) > syncInterval {
		err = w.file.Sync()
		w.lastSync = time.Now()
	}
	return files.WrapWriteError(w.file.Name(), err)
}

// Close closes the log file, and removes it if it is empty.
func (w *Writer) Close() error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	err := w.file.Close()
	if !w.hasEntries {
		err = errors.Join(err, os.Remove(w.file.Name()))
	}
	return files.WrapWriteError(w.file.Name(), err)
}
