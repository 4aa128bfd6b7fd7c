// Package browsertest opens the report in Chromium. It is a module of its own, so that programs
// which import w2lab do not depend on chromedp.
package browsertest

import (
	"context"
	"encoding/base64"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/runner"
)

const (
	repositoryRoot = "../../.."
	markupTitle    = `<script>document.title = 1</script> a & b`
)

// A pageState is what the browser shows of the report.
type pageState struct {
	VisibleImageCount, ScriptCount, OverflowPixels, SummaryBottom int
	Title, SectionHeading                                         string
	Findings, ImageURLs                                           []string
}

const pageStateScript = `({
	VisibleImageCount: [...document.images].filter(i => i.complete && i.naturalWidth > 0 && i.clientHeight > 50).length,
	ScriptCount: document.scripts.length,
	OverflowPixels: document.documentElement.scrollWidth - innerWidth,
	SummaryBottom: Math.round(document.querySelector("#summary").getBoundingClientRect().bottom),
	Title: document.querySelector("h1").textContent,
	SectionHeading: document.querySelector("section h2").textContent,
	Findings: [...document.querySelectorAll("#summary li")].map(item => item.textContent),
	ImageURLs: [...document.images].map(image => image.src)})`

// writeReport writes the report of the committed results, and returns its path and its runs.
func writeReport(t *testing.T) (path string, runs []report.Run) {
	metadataPaths, _ := filepath.Glob(filepath.Join(repositoryRoot, "results", "*", "run.json")) // the pattern is valid
	for _, metadataPath := range metadataPaths {
		if !slices.Contains(runner.ListBuiltinSpecs(), filepath.Base(filepath.Dir(metadataPath))) {
			continue
		}
		stored, err := runner.OpenRun(runner.Request{
			Argument: filepath.Dir(metadataPath), Changes: spec.Changes{Set: []string{"title='" + markupTitle + "'"}},
		})
		if err != nil {
			t.Fatal(err)
		}
		runs = append(runs, report.Run{Spec: stored.Spec, Results: stored.Results})
	}
	page, err := report.RenderHTML(runs)
	if err != nil {
		t.Fatal(err)
	}
	path = filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, page, 0o666); err != nil {
		t.Fatal(err)
	}
	return path, runs
}

func findBrowser(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil && !testing.Short() {
			return path
		}
	}
	t.Skip("needs Chromium on the PATH, and is not short")
	return ""
}

// loadPage returns the page's state at each viewport width, and the URLs that it requested.
func loadPage(t *testing.T, browser, path string, widths ...int64) (states []pageState, requestedURLs []string) {
	ctx, cancelTimeout := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancelTimeout()
	ctx, cancelAllocator := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.WSURLReadTimeout(time.Minute), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	defer cancelAllocator()
	var mutex sync.Mutex
	var urls []string
	ctx, cancelBrowser := chromedp.NewContext(ctx, chromedp.WithListener(func(event any) {
		if request, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(request.Request.URL, "data:") {
			mutex.Lock()
			defer mutex.Unlock()
			urls = append(urls, request.Request.URL)
		}
	}))
	defer cancelBrowser()
	if err := chromedp.Do(ctx, chromedp.Navigate("file://"+filepath.ToSlash(path))); err != nil {
		t.Fatal(err)
	}
	for _, width := range widths {
		if err := chromedp.Do(ctx, chromedp.EmulateViewport(width, viewportHeight)); err != nil {
			t.Fatal(err)
		}
		state, err := chromedp.Run(ctx, chromedp.Evaluate[pageState](pageStateScript))
		if err != nil {
			t.Fatal(err)
		}
		states = append(states, state)
	}
	mutex.Lock()
	defer mutex.Unlock()
	return states, slices.Clone(urls)
}

const viewportHeight = 800

func TestReportInChromium(t *testing.T) {
	browser := findBrowser(t)
	path, runs := writeReport(t)
	states, requestedURLs := loadPage(t, browser, path, 390, 1280)
	phone, desktop := states[0], states[1]
	if phone.VisibleImageCount != len(runs) || phone.ScriptCount > 0 || phone.OverflowPixels > 0 || len(requestedURLs) != 1 {
		t.Errorf("got %d of %d figures, %d scripts, %d pixels of overflow and the requests %v",
			phone.VisibleImageCount, len(runs), phone.ScriptCount, phone.OverflowPixels, requestedURLs)
	}
	if !strings.HasSuffix(desktop.SectionHeading, markupTitle) {
		t.Errorf("the first heading is %q, expected the title as text", desktop.SectionHeading)
	}
	if desktop.Title != report.PaperTitle || desktop.SummaryBottom > viewportHeight || len(desktop.Findings) != 3 {
		t.Fatalf("the summary has the title %q, ends at %d pixels, and has the lines %q", desktop.Title, desktop.SummaryBottom, desktop.Findings)
	}
	assertFindingsFollowVerdicts(t, desktop.Findings, runs)
	assertFigures(t, desktop.ImageURLs)
}

func assertFindingsFollowVerdicts(t *testing.T, findings []string, runs []report.Run) {
	for _, run := range runs {
		verdicts, err := claim.Check(run.Spec, run.Results)
		if err != nil {
			t.Fatal(err)
		}
		for _, v := range verdicts {
			line := findings[slices.Index([]string{claim.Holds, claim.Fails, claim.Inconclusive}, v.Verdict)]
			if v.Source == claim.PaperSource && !strings.Contains(line, v.Statement) {
				t.Errorf("%s: the verdict is %q, but the summary's line for it is %q", v.Statement, v.Verdict, line)
			}
		}
	}
}

// assertFigures checks that titles are escaped, and that Figures 2 and 6 come first and show the published markers.
func assertFigures(t *testing.T, imageURLs []string) {
	for index, url := range imageURLs {
		_, encoded, _ := strings.Cut(url, ",")
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		svg := string(decoded)
		if strings.Contains(svg, "<script") || !strings.Contains(svg, "&lt;script&gt;") || !strings.Contains(svg, "&amp;") {
			t.Errorf("figure %d: the title is not escaped", index)
		}
		if index < 2 && !strings.Contains(svg, ">published<") {
			t.Errorf("figure %d has no legend entry for the published markers", index)
		}
	}
}
