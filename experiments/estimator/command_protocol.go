package estimator

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/agnivade/levenshtein"

	"github.com/w2lab/w2lab/internal/files"
)

// A commandRequest is one line to an outside estimator.
type commandRequest struct {
	X      string  `json:"x"` // the path of a .npy file
	Y      string  `json:"y"`
	Lambda float64 `json:"lambda"`
	Seed   uint32  `json:"seed"` // within the range of every common generator, such as numpy.random.seed
}

// A commandReply is one line from an outside estimator.
type commandReply struct {
	value         float64
	standardError float64   // NaN if absent
	potential     []float64 // nil if absent
}

// maxKeyDistance is the edit distance up to which an unknown key of a reply counts as a misspelling.
const maxKeyDistance = 2

var (
	replyKeys = []string{"value", "potential", "standard_error"}
	// nonFiniteLiteral matches what Python's json module writes for numbers that JSON lacks.
	nonFiniteLiteral = regexp.MustCompile(`[:\[,]\s*(NaN|-?Infinity)\b`)
)

// encodeRequest writes both samples to directory, and returns the request that names them.
func encodeRequest(directory string, x, y [][]float64, lambda float64, seed uint32) ([]byte, error) {
	request := commandRequest{X: filepath.Join(directory, "x.npy"), Y: filepath.Join(directory, "y.npy"), Lambda: lambda, Seed: seed}
	for path, points := range map[string][][]float64{request.X: x, request.Y: y} {
		// Truncating the previous file would make ext4 write it to disk, and invalidate a memory map of it.
		_ = os.Remove(path)
		if err := os.WriteFile(path, encodeNPY(points), 0o600); err != nil {
			return nil, files.WrapWriteError(path, err)
		}
	}
	return json.Marshal(request)
}

// encodeNPY returns a float64 array in C order, in version 1.0 of NumPy's format.
func encodeNPY(points [][]float64) []byte {
	const magic, headerLength = "\x93NUMPY\x01\x00", 118 // the data then starts at 128, a multiple of 64
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': False, 'shape': (%d, %d), }", len(points), len(points[0]))
	content := append(make([]byte, 0, 128+8*len(points)*len(points[0])), magic...)
	content = binary.LittleEndian.AppendUint16(content, headerLength)
	content = fmt.Appendf(content, "%-*s\n", headerLength-1, header)
	for _, point := range points {
		for _, coordinate := range point {
			content = binary.LittleEndian.AppendUint64(content, math.Float64bits(coordinate))
		}
	}
	return content
}

// parseReply validates a reply to a request whose x has rowCount rows.
func parseReply(line []byte, rowCount int) (commandReply, error) {
	reply := commandReply{standardError: math.NaN()}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(line, &members); err != nil || members == nil {
		if match := nonFiniteLiteral.FindSubmatch(line); match != nil {
			return reply, fmt.Errorf("the reply has %s, expected finite numbers: %.120s", match[1], line)
		}
		return reply, fmt.Errorf("the reply %.120q is not a JSON object; write one such as {\"value\": 0.5} per request, and log to standard error", line)
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		for _, known := range replyKeys {
			if members[known] == nil && len(key) <= len(known)+maxKeyDistance && levenshtein.ComputeDistance(key, known) <= maxKeyDistance {
				return reply, fmt.Errorf("the reply has the key %q; did you mean %q?", key, known)
			}
		}
	}
	maps.DeleteFunc(members, func(_ string, member json.RawMessage) bool { return string(member) == "null" })
	if json.Unmarshal(members["value"], &reply.value) != nil {
		return reply, fmt.Errorf("the reply must have a finite number as its value, got %.120s", line)
	}
	if member := members["standard_error"]; member != nil && (json.Unmarshal(member, &reply.standardError) != nil || reply.standardError < 0) {
		return reply, fmt.Errorf("the reply's standard_error must be a finite number of at least 0, got %.120s", member)
	}
	if member := members["potential"]; member != nil {
		if json.Unmarshal(member, &reply.potential) != nil || bytes.Contains(member, []byte("null")) {
			return reply, fmt.Errorf("the reply's potential must be a list of finite numbers, got %.120s", member)
		}
		if len(reply.potential) != rowCount {
			return reply, fmt.Errorf("the reply's potential has %d numbers, expected %d: one for each row of x", len(reply.potential), rowCount)
		}
	}
	return reply, nil
}
