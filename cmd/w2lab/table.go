package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/tabulate"
)

func init() { registerSubcommand(newTableCommand) }

var gridWriters = map[string]func(tabulate.Grid, io.Writer){
	"text": tabulate.Grid.WriteText, "markdown": tabulate.Grid.WriteMarkdown, "latex": tabulate.Grid.WriteLaTeX,
}

// tableFlags are the flags that table and compare share.
type tableFlags struct {
	specFlags
	quantities, conditions []string
}

func (f *tableFlags) addSelectionFlags(cmd *cobra.Command, defaultQuantities string) {
	cmd.Flags().StringSliceVar(&f.quantities, "quantity", nil, "the `COLUMNS` of trials.csv to show (default "+defaultQuantities+")")
	cmd.Flags().StringArrayVar(&f.conditions, "where", nil, "keep the rows with this `setting=value`, as in n=100,1000 or sweep=main; repeatable")
	f.addOutputFlag(cmd)
}

func writeGrids(w io.Writer, grids []tabulate.Grid, format string) {
	for index, grid := range grids {
		if index > 0 {
			fmt.Fprintln(w)
		}
		gridWriters[format](grid, w)
	}
}

func newTableCommand() *cobra.Command {
	var f tableFlags
	var format string
	cmd := &cobra.Command{
		Use:   "table SPEC",
		Short: "Print a run's means and standard deviations as LaTeX, Markdown or CSV",
		Long: "Print the mean ± sd of each estimator from stored results, rounded to the sd, with the best of\n" +
			"each row in bold. There is one table for each sweep and quantity.\n\n" + specHelp,
		Example: "  w2lab table figure6 --format latex --quantity cost_error > table.tex\n  w2lab table figure2 --where n=10000",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			format = strings.ToLower(format)
			if format != "latex" && format != "markdown" && format != "csv" {
				return wrapInputError(fmt.Errorf("--format is %q; expected latex, markdown or csv", format))
			}
			run, err := f.openRun(cmd, args[0])
			if err != nil {
				return err
			}
			trials, err := tabulate.FilterTrials(run.Results.Trials, f.conditions)
			if err != nil {
				return wrapInputError(err)
			}
			summary, err := tabulate.Summarize(trials, f.quantities, func(estimator string) string {
				traits, _ := run.Spec.GetEstimatorTraits(estimator)
				return traits.Label
			})
			if err != nil {
				return wrapInputError(err)
			}
			if format == "csv" {
				return summary.Tidy.Write(cmd.OutOrStdout())
			}
			writeGrids(cmd.OutOrStdout(), summary.Grids, format)
			return nil
		},
	}
	cmd.Flags().StringVar(&format, "format", "markdown", "`latex|markdown|csv`")
	f.addSelectionFlags(cmd, "cost_error,potential_error, or estimate without a truth")
	f.addOverrideFlags(cmd)
	return cmd
}
