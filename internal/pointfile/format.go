package pointfile

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Format holds the flags that describe one text file. An empty field, or "auto", applies the default rules.
type Format struct {
	Delimiter string // a character, or comma, semicolon, tab, bar, space or none
	Decimal   string // "." or ",", or point or comma
	Header    string // yes or no
	SkipRows  string // TOP or TOP:BOTTOM: the lines to skip at the start, and the rows to skip at the end
}

// Delimiters with a special meaning.
const (
	whitespace  = ' '    // any run of spaces and tabs
	noDelimiter = '\x1f' // one column; the ASCII unit separator does not occur in text
)

var delimiterNames = map[string]rune{
	"comma": ',', "semicolon": ';', "tab": '\t', `\t`: '\t', "bar": '|', "pipe": '|',
	"space": whitespace, "whitespace": whitespace, "none": noDelimiter,
}

var (
	decimalNames = map[string]byte{"": 0, "auto": 0, ".": '.', "point": '.', ",": ',', "comma": ','}
	headerNames  = map[string]string{"": "", "auto": "", "yes": "yes", "no": "no"}
)

// A dialect is a parsed Format. Zero values apply the default rules.
type dialect struct {
	delimiter          rune
	decimal            byte
	header             string // "yes", "no" or ""
	skipTop, skipEnd   int
	isSkipEndSpecified bool
}

// NewFormats returns the format of each file from the values of the four flags.
func NewFormats(fileCount int, delimiters, decimals, headers, skippedRows []string) (formats []Format, err error) {
	err = cmp.Or(
		validateOptionCount("--delimiter", delimiters, fileCount), validateOptionCount("--decimal", decimals, fileCount),
		validateOptionCount("--header", headers, fileCount), validateOptionCount("--skip-rows", skippedRows, fileCount),
	)
	for index := range fileCount {
		formats = append(formats, Format{getFileOption(delimiters, index), getFileOption(decimals, index), getFileOption(headers, index), getFileOption(skippedRows, index)})
	}
	return formats, err
}

func validateOptionCount(flag string, values []string, fileCount int) error {
	if len(values) > 1 && len(values) != fileCount {
		return fmt.Errorf("%s has %d values for %d file(s); expected one for all files, or one for each", flag, len(values), fileCount)
	}
	return nil
}

func (f Format) parseDialect() (d dialect, err error) {
	switch delimiter := strings.ToLower(f.Delimiter); {
	case delimiter == "" || delimiter == "auto":
	case delimiterNames[delimiter] != 0:
		d.delimiter = delimiterNames[delimiter]
	case utf8.RuneCountInString(delimiter) == 1 && !strings.ContainsAny(delimiter, "\"\r\n\x00\ufffd.+-0123456789"):
		d.delimiter, _ = utf8.DecodeRuneInString(f.Delimiter)
	default:
		return d, fmt.Errorf("--delimiter is %q; expected comma, semicolon, tab, bar, space, none, or one character that cannot be part of a number", f.Delimiter)
	}
	var ok bool
	if d.decimal, ok = decimalNames[strings.ToLower(f.Decimal)]; !ok {
		return d, fmt.Errorf("--decimal is %q; expected point or comma", f.Decimal)
	}
	if d.header, ok = headerNames[strings.ToLower(f.Header)]; !ok {
		return d, fmt.Errorf("--header is %q; expected auto, yes or no", f.Header)
	}
	counts := []*int{&d.skipTop, &d.skipEnd}
	for index, text := range strings.SplitN(f.SkipRows, ":", len(counts)) {
		if text == "" {
			continue
		}
		if *counts[index], err = strconv.Atoi(text); err != nil || *counts[index] < 0 {
			return d, fmt.Errorf("--skip-rows is %q; expected the number of lines to skip at the top, or TOP:BOTTOM such as 0:1", f.SkipRows)
		}
		d.isSkipEndSpecified = index == 1
	}
	return d, nil
}
