// Package report presents results to a reader: as short tables for a terminal, and as one
// self-contained HTML page.
package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"html/template"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/claim"
	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/table"
)

// maxSummaryRowCount is the largest summary that a page includes whole: about 300 kB.
const maxSummaryRowCount = 2000

// A Run is a spec with its tables.
type Run struct {
	Spec    *spec.Spec
	Results table.Results
	Machine string // on which the tables were made
}

type section struct {
	Run
	FigureURL  template.URL
	PanelCount int
	Digest     Grid
	Details    []Grid
}

// A verdictList is the verdicts of one source, with their summary.
type verdictList struct {
	Verdicts []claim.Verdict
	Findings []Finding
	Tally    string
}

type pageData struct {
	PaperTitle, PaperCitation, Scope string
	PublishedNotes                   []string // of the comparisons with published values, which the opening repeats
	Paper, Own                       verdictList
	Sections                         []section
}

//go:embed report.html
var templateText string

var pageTemplate = template.Must(template.New("report").Funcs(template.FuncMap{
	"formatDimension": formatDimension, "formatLocalSlopes": formatLocalSlopes, "join": strings.Join,
}).Parse(templateText))

// RenderHTML returns the page: what reproduces and what does not, each figure with what is needed to
// make it again, and every verdict.
func RenderHTML(runs []Run) ([]byte, error) {
	data := pageData{PaperTitle: PaperTitle, PaperCitation: PaperCitation, Scope: claim.Scope}
	var all []claim.Verdict
	for _, run := range runs {
		verdicts, err := claim.Check(run.Spec, run.Results)
		if err != nil {
			return nil, err
		}
		s, err := buildSection(run)
		if err != nil {
			return nil, err
		}
		all, data.Sections = append(all, verdicts...), append(data.Sections, s)
	}
	slices.SortStableFunc(data.Sections, func(a, b section) int { return getSectionRank(a) - getSectionRank(b) })
	paper, own := splitBySource(all)
	data.Paper = verdictList{paper, listFindings(paper, paperHeadings), claim.FormatTally(paper)}
	data.Own = verdictList{own, listFindings(own, ownHeadings), claim.FormatTally(own)}
	for _, v := range paper {
		if v.RMSLogRatio != nil && v.Note != "" && !slices.Contains(data.PublishedNotes, v.Note) {
			data.PublishedNotes = append(data.PublishedNotes, v.Note)
		}
	}
	var page bytes.Buffer
	err := pageTemplate.Execute(&page, data)
	return page.Bytes(), err
}

// getSectionRank puts the runs that compare with published values first.
func getSectionRank(s section) int {
	if len(s.Spec.GetStoredFiles()) > 0 {
		return 0
	}
	return 1
}

func buildSection(run Run) (section, error) {
	built, err := figure.Build(run.Spec, run.Results)
	if err != nil {
		return section{}, err
	}
	svg, err := chart.Render(built, "svg")
	if err != nil {
		return section{}, err
	}
	s := section{
		Run: run, PanelCount: len(built.Panels), Digest: BuildDigest(run.Spec, run.Results.Summary), Details: BuildFrontierGrids(run.Spec, run.Results),
		FigureURL: template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)),
	}
	if run.Results.Summary.Len() <= maxSummaryRowCount {
		all := buildSummaryGrid(run.Results.Summary)
		all.Title = "All points (mean ± standard deviation)"
		s.Details = append(s.Details, all)
	}
	return s, nil
}
