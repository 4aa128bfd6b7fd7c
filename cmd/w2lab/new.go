package main

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/runner"
)

func init() { registerSubcommand(newNewCommand) }

//go:embed new.toml
var specTemplate []byte

type newFlags struct {
	from  string
	force bool
}

func newNewCommand() *cobra.Command {
	var f newFlags
	cmd := &cobra.Command{
		Use:     "new FILE",
		Short:   "Write a commented spec to edit",
		Example: "  w2lab new mine.toml\n  w2lab new mine.toml --from figure4",
		Args:    cobra.ExactArgs(1),
		RunE:    f.writeSpec,
	}
	cmd.Flags().StringVar(&f.from, "from", "", "start from a copy of this `SPEC`")
	cmd.Flags().BoolVar(&f.force, "force", false, "replace FILE if it exists")
	return cmd
}

func (f *newFlags) writeSpec(cmd *cobra.Command, args []string) (err error) {
	path := args[0]
	if filepath.Ext(path) == "" {
		path += ".toml"
	}
	guard := files.Guard{Force: f.force}
	export := runner.Export{Text: specTemplate}
	if f.from != "" {
		guard.AddInputs(f.from, f.from+".toml")
		if export, err = runner.ExportSpec(f.from, filepath.Dir(path)); err != nil {
			return wrapInputError(err)
		}
	}
	outputs := append([]files.File{{Path: path, Content: export.Text}}, export.Companions...)
	var paths []string
	for _, file := range outputs {
		if _, err := os.Lstat(file.Path); err == nil && !f.force {
			return &files.OverwriteError{Path: file.Path, Reason: "exists already", Forceable: true}
		}
		if err := guard.Check(file.Path, func([]byte) bool { return false }); err != nil {
			return err
		}
		paths = append(paths, file.Path)
	}
	if err := (files.Replacer{}).Replace(outputs); err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. Edit it, then: w2lab run %s\n", strings.Join(paths, " and "), shellquote.Join(path))
	if len(export.MissingInputs) > 0 {
		fmt.Fprintf(cmd.ErrOrStderr(), "w2lab: note: paths are relative to the spec, so copy these files or edit their paths: %s\n", shellquote.Join(export.MissingInputs...))
	}
	return nil
}
