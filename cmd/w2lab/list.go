package main

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/report"
	"github.com/w2lab/w2lab/internal/spec"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/runner"
)

func init() { registerSubcommand(newListCommand) }

func newListCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the built-in specs, and the stored runs with their overrides",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := printBuiltinSpecs(cmd.OutOrStdout()); err != nil {
				return wrapInputError(err)
			}
			printStoredRuns(cmd.OutOrStdout(), f.outputDirectory)
			return nil
		},
	}
	f.addOutputFlag(cmd)
	return cmd
}

func printBuiltinSpecs(w io.Writer) error {
	grid := report.Grid{Header: []string{"name", "kind", "claims", "title"}}
	for _, name := range runner.ListBuiltinSpecs() {
		s, err := runner.ParseNamedSpec(name)
		if err != nil {
			return err
		}
		grid.Rows = append(grid.Rows, []string{name, s.Kind, strconv.Itoa(len(s.Claims)), s.Title})
	}
	grid.Print(w)
	return nil
}

func printStoredRuns(w io.Writer, outputDirectory string) {
	grid := report.Grid{Header: []string{"run", "spec", "overrides"}}
	names, _ := store.ListRuns(outputDirectory)
	for _, name := range names {
		metadata, err := store.ReadMetadata(store.GetResultsDirectory(outputDirectory, name))
		if err != nil {
			grid.Rows = append(grid.Rows, []string{name, "", err.Error()})
			continue
		}
		overrides := spec.Changes{Set: metadata.Set, Quick: metadata.Quick}.Flags()
		grid.Rows = append(grid.Rows, []string{name, runner.DescribeSource(metadata.Origin), strings.TrimSpace(overrides)})
	}
	if len(grid.Rows) > 0 {
		fmt.Fprintf(w, "\nStored in %s:\n", store.GetResultsDirectory(outputDirectory, ""))
		grid.Print(w)
	}
}
