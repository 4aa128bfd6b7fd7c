package pointfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/w2lab/w2lab/pkg/ot"
)

// npyMagic starts a file in NumPy's format (numpy.lib.format, versions 1.0 to 3.0). The version, the
// length of the header and the header, a Python dictionary literal, follow.
const npyMagic = "\x93NUMPY"

var (
	npyComment = regexp.MustCompile(`#.*`)
	npyType    = regexp.MustCompile(`['"]descr['"]+\s*:[\s(]*[uUrR]?['"]+([<>=|]?)([^'"]*)['"]`)
	npyOrder   = regexp.MustCompile(`['"]fortran_order['"]+\s*:[\s(]*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]+\s*:\s*\(([^:}'"]*)\)`)
	npyCode    = regexp.MustCompile(`^(f[248]|[iu][1248]|b1)$`)
)

// npyTypeAliases maps the other spellings that numpy.dtype accepts to a kind and a size in bytes.
var npyTypeAliases = map[string]string{
	"e": "f2", "f": "f4", "d": "f8", "half": "f2", "single": "f4", "double": "f8", "float": "f8",
	"float16": "f2", "float32": "f4", "float64": "f8", "?": "b1", "bool": "b1", "int": "i8",
	"b": "i1", "h": "i2", "i": "i4", "l": "i8", "q": "i8", "int8": "i1", "int16": "i2", "int32": "i4", "int64": "i8",
	"B": "u1", "H": "u2", "I": "u4", "L": "u8", "Q": "u8", "uint8": "u1", "uint16": "u2", "uint32": "u4", "uint64": "u8",
}

type npyHeader struct {
	kind        byte // 'f', 'i', 'u' or 'b'
	itemSize    int
	isBigEndian bool
	isFortran   bool
	shape       []int
}

// parseArrayHeader parses what follows npyMagic, and returns the bytes after the header.
func parseArrayHeader(name string, content []byte) (h npyHeader, data []byte, err error) {
	var start, length int64 = 6, 0
	switch {
	case len(content) < int(start):
	case content[0] == 1:
		start, length = 4, int64(binary.LittleEndian.Uint16(content[2:]))
	case content[0] == 2 || content[0] == 3:
		length = int64(binary.LittleEndian.Uint32(content[2:]))
	default:
		return h, nil, fmt.Errorf("%s has the .npy format version %d.%d, expected 1.0 to 3.0; save it again with numpy.save", name, content[0], content[1])
	}
	if start+length > int64(len(content)) {
		return h, nil, fmt.Errorf("%s is truncated in its .npy header; save it again with numpy.save", name)
	}
	text := npyComment.ReplaceAllString(string(content[start:start+length]), "")
	dtype, order, shape := npyType.FindStringSubmatch(text), npyOrder.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	invalidError := fmt.Errorf("%s has the invalid .npy header %.100q; save it again with numpy.save", name, strings.TrimSpace(text))
	if dtype == nil && strings.Contains(text, "[") {
		return h, nil, fmt.Errorf("%s is a structured array; convert it with numpy.lib.recfunctions.structured_to_unstructured", name)
	}
	if dtype == nil || order == nil || shape == nil {
		return h, nil, invalidError
	}
	code := dtype[2]
	if alias, ok := npyTypeAliases[code]; ok {
		code = alias
	}
	if !npyCode.MatchString(code) {
		return h, nil, fmt.Errorf("%s has the dtype %.20q, expected floats, integers or booleans of at most 64 bits; save it with .astype(float)", name, dtype[1]+dtype[2])
	}
	h = npyHeader{kind: code[0], itemSize: int(code[1] - '0'), isBigEndian: dtype[1] == ">", isFortran: order[1] == "True"}
	for _, field := range strings.FieldsFunc(shape[1], func(character rune) bool { return strings.ContainsRune(",() \t\r\n", character) }) {
		axisLength, err := strconv.ParseInt(strings.TrimRight(field, "lL"), 0, 0) // Python 2 wrote 14L
		if err != nil {
			return h, nil, invalidError
		}
		h.shape = append(h.shape, int(axisLength))
	}
	if len(h.shape) == 0 || slices.Min(h.shape) < 1 {
		return h, nil, fmt.Errorf("%s has the shape %v and so no points; save an array with a row for each point", name, h.shape)
	}
	return h, content[start+length:], nil
}

func parseArray(name string, content []byte, options Options) (*table, error) {
	h, data, err := parseArrayHeader(name, content[len(npyMagic):])
	if err != nil {
		return nil, err
	}
	rowCount, width := h.shape[0], 1
	for _, length := range h.shape[1:] {
		if length > ot.MaxPoints/width {
			return nil, newLimitError(name)
		}
		width *= length
	}
	if len(h.shape) > 2 && !options.IsGrid {
		return nil, fmt.Errorf("%s has the shape %v; reshape it to a row for each point, or pass --grid if it holds cell masses", name, h.shape)
	}
	if rowCount > ot.MaxPoints || width > ot.MaxDimension && !options.IsGrid {
		return nil, newLimitError(name)
	}
	if expected := int64(rowCount) * int64(width) * int64(h.itemSize); int64(len(data)) < expected {
		return nil, fmt.Errorf("%s is truncated: it has %d bytes of data, expected %d for the shape %v; copy or save it again", name, len(data), expected, h.shape)
	} else if int64(len(data)) > expected {
		return nil, fmt.Errorf("%s has %d bytes after its array of shape %v; save one array per file", name, int64(len(data))-expected, h.shape)
	}
	t := &table{name: name, shape: h.shape, values: make([]float64, rowCount*width)}
	// The other axes of a grid, or its only one, are not columns that a flag could select.
	if len(h.shape) > 2 || width > ot.MaxDimension {
		width = 1
	}
	t.columns = make([]column, width)
	t.decodeValues(h, data)
	if err := t.resolveGroupColumn(options.GroupColumn); err != nil || t.groupIndex < 0 {
		return t, err
	}
	t.groupLabels = make([]string, t.getRowCount())
	for row := range t.groupLabels {
		if value := t.getValue(row, t.groupIndex); !math.IsNaN(value) {
			t.groupLabels[row] = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	return t, nil
}

func (t *table) decodeValues(h npyHeader, data []byte) {
	width := len(t.columns)
	for index := range t.columns {
		t.columns[index].numberCount = t.getRowCount()
	}
	for source := range t.values {
		target := source
		if h.isFortran {
			target = convertFortranIndex(source, h.shape)
		}
		value, roundedText := h.decodeItem(data[source*h.itemSize:][:h.itemSize])
		t.values[target] = value
		switch {
		case roundedText != "":
			t.columns[target%width].rounded.setOnce(target/width, roundedText)
		case math.IsNaN(value):
			t.columns[target%width].missing.setOnce(target/width, "NaN")
		case math.IsInf(value, 0):
			t.columns[target%width].text.setOnce(target/width, fmt.Sprint(value))
		}
	}
}

// convertFortranIndex converts a flat index from first-axis-fastest to last-axis-fastest order.
func convertFortranIndex(source int, shape []int) (target int) {
	for _, length := range shape {
		target = target*length + source%length
		source /= length
	}
	return target
}

// decodeItem returns an item's value, and its digits if it is an integer that float64 rounds.
func (h *npyHeader) decodeItem(item []byte) (value float64, roundedText string) {
	if h.isBigEndian {
		slices.Reverse(item)
	}
	var padded [8]byte
	copy(padded[:], item)
	bits := binary.LittleEndian.Uint64(padded[:])
	switch {
	case h.kind == 'f' && len(item) == 8:
		return math.Float64frombits(bits), ""
	case h.kind == 'f' && len(item) == 4:
		return float64(math.Float32frombits(uint32(bits))), ""
	case h.kind == 'f':
		return decodeFloat16(uint16(bits)), ""
	}
	shift := 64 - 8*len(item)
	signed := int64(bits<<shift) >> shift
	if value = float64(bits); h.kind == 'i' {
		value = float64(signed)
	}
	if math.Abs(value) < maxExactInteger {
		return value, ""
	}
	text := strconv.FormatUint(bits, 10)
	if h.kind == 'i' {
		text = strconv.FormatInt(signed, 10)
	}
	if isRoundedInteger(text, value) {
		return value, text
	}
	return value, ""
}

// decodeFloat16 converts IEEE 754 binary16: a sign bit, 5 exponent bits with bias 15, and 10 fraction bits.
func decodeFloat16(bits uint16) (value float64) {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0x1f && fraction != 0:
		return math.NaN()
	case exponent == 0x1f:
		value = math.Inf(1)
	case exponent == 0:
		value = math.Ldexp(fraction, -24)
	default:
		value = math.Ldexp(1024+fraction, exponent-25)
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}
