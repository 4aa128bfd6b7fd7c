package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var codeBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```$")

// readCodeBlocks returns the fenced blocks of a docs page, each as its whole text, language and content.
func readCodeBlocks(t *testing.T, page string) [][]string {
	t.Helper()
	if testing.Short() {
		t.Skip("starts processes")
	}
	content, err := os.ReadFile(filepath.Join("..", "..", "docs", page))
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.FindAllStringSubmatch(strings.ReplaceAll(string(content), "\r\n", "\n"), -1)
}

// runProgram runs a program in the current directory, with w2lab on the search path, and returns its standard output.
func runProgram(t *testing.T, name string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), name, args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s%s", name, args, err, output, stderr.String())
	}
	return string(output)
}

func writeTestFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
}

func readTestFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// TestTutorialCommandsRun follows docs/tutorial.md. The first line of a TOML block names its file.
func TestTutorialCommandsRun(t *testing.T) {
	blocks := readCodeBlocks(t, "tutorial.md")
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 2))
	for shift, path := range []string{"before.csv", "after.csv"} {
		var text strings.Builder
		text.WriteString("x,y\n")
		for range 120 {
			fmt.Fprintf(&text, "%g,%g\n", rng.NormFloat64()+float64(shift), rng.NormFloat64())
		}
		writeTestFile(t, path, text.String())
	}
	var transcript, latexBody string
	for _, block := range blocks {
		switch language, content := block[1], block[2]; language {
		case "toml":
			firstLine, _, _ := strings.Cut(content, "\n")
			path, isAppended := strings.CutPrefix(strings.TrimPrefix(firstLine, "# "), "append to ")
			if isAppended {
				content = readTestFile(t, path) + content
			}
			writeTestFile(t, path, content)
		case "sh":
			for line := range strings.Lines(content) {
				commandLine, outputPath, isRedirected := strings.Cut(strings.TrimSpace(line), " > ")
				words := strings.Fields(commandLine)
				output := runProgram(t, words[0], words[1:]...)
				if transcript += output; isRedirected {
					writeTestFile(t, outputPath, output)
				}
			}
		case "latex":
			latexBody = content
		}
	}
	for _, expected := range []string{`{\boldmath$`, "λ = 0.1 → 0.3", "estimate (sweep = main, d = 2, λ = auto)"} {
		if !strings.Contains(transcript, expected) {
			t.Errorf("the output lacks %q:\n%s", expected, transcript)
		}
	}
	if pageSize := regexp.MustCompile(`MediaBox \[0 0 396(\.0+)? 158\.40*\]`); !pageSize.MatchString(readTestFile(t, "figures/tails.pdf")) {
		t.Error("figures/tails.pdf is not 5.5 by 2.2 inches")
	}
	if _, err := exec.LookPath("pdflatex"); err == nil {
		writeTestFile(t, "paper.tex", "\\documentclass{article}\n\\usepackage{graphicx}\n\\begin{document}\n"+latexBody+"\\end{document}\n")
		runProgram(t, "pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
	}
}

// TestEstimateExamplesRun runs the scripts of docs/estimate.md with the interpreters that
// W2LAB_PYTHON and W2LAB_RSCRIPT name, and skips those without one.
func TestEstimateExamplesRun(t *testing.T) {
	scripts := map[string]string{}
	for _, block := range readCodeBlocks(t, "estimate.md") {
		scripts[block[1]] = block[2]
	}
	for language, c := range map[string]struct{ variable, expected string }{
		"python": {"W2LAB_PYTHON", `^[23]\.\d+ [34]\.\d+ [45]\.\d+\s*$`}, // an interval around 4
		"r":      {"W2LAB_RSCRIPT", `(?m)^2 +setosa +virginica +2\d\.\d+\s*$`},
	} {
		t.Run(language, func(t *testing.T) {
			interpreter := os.Getenv(c.variable)
			if interpreter == "" {
				t.Skip(c.variable, "is not set")
			}
			t.Chdir(t.TempDir())
			writeTestFile(t, "script", scripts[language])
			if output := runProgram(t, interpreter, "script"); !regexp.MustCompile(c.expected).MatchString(output) {
				t.Errorf("got %q, expected a match of %s", output, c.expected)
			}
		})
	}
}
