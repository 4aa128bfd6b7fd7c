package main

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"w2lab": main, "mock-estimator": runMockEstimator})
}

// TestScripts runs the scripts in testdata/script. Beside testscript's own commands they
// have "status N ARGS...", which runs w2lab and expects that exit status, and
// "replace FILE REGEXP TEXT", which edits the first match.
func TestScripts(t *testing.T) {
	if testing.Short() {
		t.Skip("starts processes")
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"replace": func(ts *testscript.TestScript, _ bool, args []string) {
				text := ts.ReadFile(args[0])
				match := regexp.MustCompile(args[1]).FindStringIndex(text)
				if match == nil {
					ts.Fatalf("no match")
				}
				ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text[:match[0]]+args[2]+text[match[1]:]), 0o666))
			},
			"status": func(ts *testscript.TestScript, _ bool, args []string) {
				if actual := getExitStatus(ts.Exec("w2lab", args[1:]...)); strconv.Itoa(actual) != args[0] {
					ts.Fatalf("exit status %d, expected %s", actual, args[0])
				}
			},
		},
	})
}

func getExitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}
