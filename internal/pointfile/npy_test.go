package pointfile_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func encodeArray(version byte, header string, values any) string {
	content := append([]byte("\x93NUMPY"), version, 0)
	if version == 1 {
		content = binary.LittleEndian.AppendUint16(content, uint16(len(header)))
	} else {
		content = binary.LittleEndian.AppendUint32(content, uint32(len(header)))
	}
	var order binary.ByteOrder = binary.LittleEndian
	if strings.Contains(header, ">") {
		order = binary.BigEndian
	}
	content, _ = binary.Append(append(content, header...), order, values)
	return string(content)
}

func encodeTable(dtype string, values any) string {
	return encodeArray(1, fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (3, 2), }\n", dtype), values)
}

func TestArrayHeaderSpellings(t *testing.T) {
	values := []float64{1.5, -2, 0.25, 4, 7, 8.5}
	for version, header := range []string{
		`{"shape":(3,2,),"fortran_order":False,"descr":"<d"}`,
		"{u'descr': u'float64',\n 'fortran_order' : False, # C order\n 'shape': (3L, 2L)}",
		"{'descr': '=f8', 'fortran_order': False, 'shape': ( 3 , 2 )}   \n",
	} {
		assertPoints(t, options{}, plainPoints, encodeArray(byte(version+1), header, values))
	}
	assertPoints(t, options{}, plainPoints, encodeArray(1, "{'descr': '>f4', 'fortran_order': True, 'shape': (3, 2)}", []float32{1.5, 0.25, 7, -2, 4, 8.5}))
}

func TestArrayTypes(t *testing.T) {
	assertPoints(t, options{}, [][]float64{{1, 2}, {3, 4}, {5, 255}}, encodeTable("|u1", []uint8{1, 2, 3, 4, 5, 255}))
	assertPoints(t, options{}, [][]float64{{-1, 2}, {3, 4}, {5, -32768}}, encodeTable(">i2", []int16{-1, 2, 3, 4, 5, -32768}))
	assertPoints(t, options{}, [][]float64{{-1, 2}, {3, 4}, {5, -1 << 60}}, encodeTable("<i8", []int64{-1, 2, 3, 4, 5, -1 << 60}))
	assertPoints(t, options{}, [][]float64{{1, -2}, {65504, 0x1p-24}, {0x1p-14, 0.333251953125}}, encodeTable("<f2", []uint16{0x3c00, 0xc000, 0x7bff, 0x0001, 0x0400, 0x3555}))
}

func TestFortranOrderGrid(t *testing.T) {
	samples, err := readTexts(options{IsGrid: true}, encodeArray(1, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 2, 2)}", []uint8{0, 4, 2, 6, 1, 5, 3, 7}))
	if err != nil || !slices.Equal(samples[0].Masses, []float64{0, 1, 2, 3, 4, 5, 6, 7}) || !slices.Equal(samples[0].Shape, []int{2, 2, 2}) {
		t.Errorf("got %+v, %v", samples, err)
	}
}

func TestInvalidArraysAreRejected(t *testing.T) {
	for content, expected := range map[string]string{
		encodeTable("<f8", []float64{1, 2, 3}):                    "24 bytes of data, expected 48",
		encodeTable("|u1", make([]uint8, 7)):                      "1 bytes after its array",
		encodeTable("<f8", []float64{1, 2, 3, math.Inf(1), 5, 6}): `file1, row 2, column 2: "+Inf" is not finite`,
		encodeTable("<f2", []uint16{0, 0, 0x7e00, 0, 0, 0}):       `file1, row 2, column 1: the value "NaN" is missing`,
		encodeTable("<i8", []int64{1, 2, 3, 4, 5, -1<<53 - 1}):    "would round the integer -9007199254740993",
		encodeTable("<u8", []uint64{1, 2, 3, 4, 5, 1<<64 - 1}):    "would round the integer 18446744073709551615",
		encodeTable("<c16", []float64{}):                          `the dtype "<c16"`,
		encodeArray(4, "{}", []uint8{}):                           "version 4.0",
		encodeArray(1, "{'descr': [('a', '<f8')]}", []uint8{}):    "structured array",
		"\x93NUMPY\x01": "truncated",
		encodeArray(1, "{'descr': 'f8', 'fortran_order': False, 'shape': (2, 4294967296, 4294967296)}", []uint8{}): "exceeds the limits",
	} {
		assertError(t, options{}, expected, content)
	}
}
