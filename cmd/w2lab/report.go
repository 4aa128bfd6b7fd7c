package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/internal/store"
)

func init() { registerSubcommand(newReportCommand) }

func newReportCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:   "report [SPEC...]",
		Short: "Write report.html: the verdicts, the figures and their numbers on one page",
		Long:  "Write report.html, one self-contained page, from stored tables.\nWith no SPEC it covers every run under results/.\n\n" + specHelp,
		RunE:  f.writeReport,
	}
	f.addOutputFlag(cmd)
	f.addForceFlag(cmd)
	return cmd
}

func (f *specFlags) writeReport(cmd *cobra.Command, args []string) error {
	runs, err := f.openRuns(cmd, args)
	if err != nil {
		return err
	}
	guard := files.Guard{Force: f.force}
	var sections []report.Run
	for _, run := range runs {
		guard.AddInputs(run.GetInputPaths()...)
		sections = append(sections, report.Run{Spec: run.Spec, Results: run.Results, Machine: describeMachines(run.Metadata)})
	}
	path := filepath.Join(f.outputDirectory, "report.html")
	if err := guard.Check(path, files.NewSubstringMatcher("<title>w2lab report</title>")); err != nil {
		return err
	}
	page, err := report.RenderHTML(sections)
	if err != nil {
		return wrapInputError(err)
	}
	if err := files.Replace(map[string][]byte{path: page}); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.\n", path)
	return nil
}

func describeMachines(metadata store.Metadata) string {
	var machines []string
	for _, provenance := range append([]store.Provenance{metadata.Provenance}, metadata.OtherProvenances...) {
		machines = append(machines, fmt.Sprintf("%s, %s kernel", provenance.CPU, provenance.Kernel))
	}
	return strings.Join(slices.Compact(machines), " and ") + ", w2lab " + metadata.Version
}
