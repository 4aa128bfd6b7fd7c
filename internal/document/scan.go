package document

import (
	"fmt"
	"strings"

	"github.com/BurntSushi/toml"
)

// The TOML library stores the full path of every key, so its memory is quadratic in the depth, and
// is the product of a key's length and the number of keys under it.
const (
	// MaxDepth is the limit on the parts of a dotted key, and on the nesting of lists and inline tables. A spec needs 5.
	MaxDepth = 16
	// MaxKeyLength is the limit on the bytes of a dotted key or a table header.
	MaxKeyLength = 200
	// MaxKeyCount is the limit on the parts of all keys and table headers.
	MaxKeyCount = 200_000
)

// A scanner follows the brackets and keys of a TOML text.
type scanner struct {
	text             string
	statementOffsets []int
	isInStatement    bool
	depth            int
	keyStart         int // the offset from which the text may be a key
	dotCount         int // since keyStart
	keyCount         int
}

// scanStatements returns the offset of each table header and each top-level key-value pair, or a
// toml.ParseError if the text exceeds a limit. It leaves all other errors to the parser.
func scanStatements(text string) ([]int, error) {
	s := scanner{text: text}
	for i := 0; i < len(text); i++ {
		if !s.isInStatement && !strings.ContainsRune(" \t\r\n#", rune(text[i])) {
			s.statementOffsets = append(s.statementOffsets, i)
			s.isInStatement = true
		}
		switch text[i] {
		case '#':
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
		case '"', '\'':
			i = findStringEnd(text, i) - 1
		default:
			if err := s.scanByte(i); err != nil {
				return nil, toml.ParseError{Position: toml.Position{Line: getLineAt(text, i)}, Message: err.Error()}
			}
		}
	}
	return s.statementOffsets, nil
}

// scanByte reads a byte outside strings and comments.
func (s *scanner) scanByte(offset int) (err error) {
	switch s.text[offset] {
	case '[', '{':
		s.depth++
	case ']', '}':
		s.depth = max(s.depth-1, 0)
		if isHeader := s.text[s.statementOffsets[len(s.statementOffsets)-1]] == '['; isHeader && s.keyStart < offset {
			err = s.countKey(offset)
		}
	case '=':
		err = s.countKey(offset)
	case '\n':
		s.isInStatement = s.depth > 0
	case '.':
		s.dotCount++
	}
	if s.depth > MaxDepth || s.dotCount >= MaxDepth {
		return fmt.Errorf("keys, tables and lists may nest at most %d levels deep; check for a missing bracket or comma", MaxDepth)
	}
	if strings.IndexByte("[{]}=,\n", s.text[offset]) >= 0 {
		s.keyStart, s.dotCount = offset+1, 0
	}
	return err
}

func (s *scanner) countKey(end int) error {
	s.keyCount += 1 + s.dotCount
	if length := len(strings.TrimSpace(s.text[s.keyStart:end])); length > MaxKeyLength {
		return fmt.Errorf("this key has %d bytes, and the limit is %d; check for missing quotes", length, MaxKeyLength)
	}
	if s.keyCount > MaxKeyCount {
		return fmt.Errorf("a spec may have at most %d keys; split it, or use lists", MaxKeyCount)
	}
	return nil
}

// findStringEnd returns the offset after the string whose opening quote is at start.
func findStringEnd(text string, start int) int {
	quote := text[start]
	delimiter := strings.Repeat(string(quote), 3)
	isMultiline := strings.HasPrefix(text[start:], delimiter)
	if !isMultiline {
		delimiter = delimiter[:1]
	}
	for i := start + len(delimiter); i < len(text); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case text[i] == '\n' && !isMultiline:
			return i
		case strings.HasPrefix(text[i:], delimiter) && isMultiline:
			return len(text) - len(strings.TrimLeft(text[i:], delimiter[:1])) // the content may end in quotes
		case strings.HasPrefix(text[i:], delimiter):
			return i + 1
		}
	}
	return len(text)
}
