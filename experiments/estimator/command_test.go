package estimator

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/w2lab/w2lab/experiments"
)

func TestValidRepliesAreParsed(t *testing.T) {
	reply, err := parseReply([]byte(`{"potential": [1, -2e0], "value": -0.5, "standard_error": 0, "seconds": 3}`), 2)
	if err != nil || reply.value != -0.5 || reply.standardError != 0 || !slices.Equal(reply.potential, []float64{1, -2}) {
		t.Errorf("reply %+v, error %v", reply, err)
	}
	reply, err = parseReply([]byte(`{"value": 1, "potential": null, "standard_error": null}`), 2)
	if err != nil || reply.value != 1 || !math.IsNaN(reply.standardError) || reply.potential != nil {
		t.Errorf("reply %+v, error %v", reply, err)
	}
}

func TestInvalidRepliesAreRejected(t *testing.T) {
	for line, expected := range map[string]string{
		`loading`: "not a JSON object", `0.5`: "not a JSON object", `null`: "not a JSON object", `{"value": 1} {"value": 2}`: "not a JSON object",
		`{}`: "finite number", `{"value": null}`: "finite number", `{"value": "1"}`: "finite number", `{"value": 1e999}`: "finite number",
		`{"value": NaN}`: "has NaN", `{"value": 1, "potential": [0, -Infinity]}`: "has -Infinity",
		`{"Value": 1}`:                           `did you mean "value"`,
		`{"value": 1, "potentials": [1, 2]}`:     `did you mean "potential"`,
		`{"value": 1, "standard_error": -1}`:     "at least 0",
		`{"value": 1, "potential": [1, null]}`:   "list of finite numbers",
		`{"value": 1, "potential": [[1], [2]]}`:  "list of finite numbers",
		`{"value": 1, "potential": []}`:          "has 0 numbers, expected 2",
		`{"value": 1, "potential": [1, 2, 3.0]}`: "has 3 numbers, expected 2",
	} {
		if _, err := parseReply([]byte(line), 2); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: error %v, expected %q", line, err, expected)
		}
	}
}

func FuzzParseReply(f *testing.F) {
	f.Add(`{"value": 1, "potential": [1, 2], "standard_error": 0.1}`)
	f.Fuzz(func(t *testing.T, line string) {
		reply, err := parseReply([]byte(line), 2)
		if err == nil && (math.IsNaN(reply.value) || math.IsInf(reply.value, 0) || reply.potential != nil && len(reply.potential) != 2) {
			t.Errorf("%q was accepted as %+v", line, reply)
		}
	})
}

func TestSamplesAreEncodedAsByNumPy(t *testing.T) {
	// The bytes of numpy.save for [[1.0], [-2.0]].
	expected := "\x93NUMPY\x01\x00v\x00{'descr': '<f8', 'fortran_order': False, 'shape': (2, 1), }" + strings.Repeat(" ", 58) + "\n" +
		"\x00\x00\x00\x00\x00\x00\xf0?\x00\x00\x00\x00\x00\x00\x00\xc0"
	if actual := string(encodeNPY([][]float64{{1}, {-2}})); actual != expected {
		t.Errorf("content is %q, expected %q", actual, expected)
	}
}

func TestCommandDoesNotRunWithoutAPool(t *testing.T) {
	_, err := command{experiments.Command{Name: "mine", Command: []string{"true"}}}.Estimate(t.Context(), experiments.Problem{})
	if err == nil || !strings.Contains(err.Error(), "not allowed") {
		t.Errorf("error is %v", err)
	}
}
