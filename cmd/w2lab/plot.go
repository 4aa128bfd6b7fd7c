package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/internal/store"
)

func init() { registerSubcommand(newPlotCommand) }

func newPlotCommand() *cobra.Command {
	var f specFlags
	cmd := &cobra.Command{
		Use:   "plot SPEC",
		Short: "Redraw a figure from its tables",
		Long: "Redraw a figure from its tables, with the panels that the spec has now.\n" +
			"--set on a key that affects no trial reuses the tables.\n\n" + specHelp,
		Example: "  w2lab plot figure6 --set 'title=\"\"' --name untitled",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			run, err := f.openRun(cmd, args[0])
			if err != nil {
				return err
			}
			built, err := figure.Build(run.Spec, run.Results)
			if err != nil {
				return wrapInputError(err)
			}
			if err := run.WriteFigure(built, f.outputDirectory, f.force); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s.png (also .svg, .pdf).\n", store.GetFigureStem(f.outputDirectory, run.Spec.Name))
			return nil
		},
	}
	f.addOutputFlag(cmd)
	f.addOverrideFlags(cmd)
	f.addWriteFlags(cmd)
	return cmd
}
