package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/table"
	"github.com/w2lab/w2lab/internal/tabulate"
)

func init() { registerSubcommand(newCompareCommand) }

func newCompareCommand() *cobra.Command {
	var f tableFlags
	var isJSON bool
	cmd := &cobra.Command{
		Use:   "compare A B",
		Short: "Print the differences between two stored runs, in standard errors",
		Long: "Print the difference B − A of the means at each setting that two runs share, and z, that\n" +
			"difference over its standard error √(sd_A²/k_A + sd_B²/k_B) for k realizations. A setting with one\n" +
			"value in each run, such as λ, may differ. The standard error is that of independent runs: with\n" +
			"one seed they share their samples, and z is conservative.\n\n" +
			"A and B are results directories, names of stored runs, or specs.",
		Example: "  w2lab compare results/figure6 results/seed7",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			runs, err := f.openRuns(cmd, args)
			if err != nil {
				return err
			}
			var trials [2]*table.Table
			for index, run := range runs {
				if trials[index], err = tabulate.FilterTrials(run.Results.Trials, f.conditions); err != nil {
					return wrapInputError(fmt.Errorf("%s: %w", run.Directory, err))
				}
			}
			comparison, err := tabulate.Compare(trials[0], trials[1], f.quantities)
			if err != nil {
				return wrapInputError(err)
			}
			output := cmd.OutOrStdout()
			if isJSON {
				return printJSON(output, comparison)
			}
			fmt.Fprintf(output, "A = %s, B = %s\n\n", runs[0].Directory, runs[1].Directory)
			writeGrids(output, comparison.Grids, "text")
			fmt.Fprint(output, "\n", comparison.FormatConclusion())
			return nil
		},
	}
	cmd.Flags().BoolVar(&isJSON, "json", false, "print the differences as JSON")
	f.addSelectionFlags(cmd, "estimate,cost_error,potential_error")
	return cmd
}
