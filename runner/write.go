package runner

import (
	"cmp"
	"encoding/json"

	"golang.org/x/sync/errgroup"

	"github.com/w2lab/w2lab/internal/chart"
	"github.com/w2lab/w2lab/internal/figure"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/store"
	"github.com/w2lab/w2lab/internal/table"
)

// WriteResults replaces the run's results directory and figure with the tables of [Work.BuildTables],
// and returns how these differ from the earlier ones. It repeats [Run.CheckOverwrite], since
// the files may have changed during the computation.
func (w *Work) WriteResults(results table.Results) (difference Difference, err error) {
	directory := store.GetResultsDirectory(w.OutputDirectory, w.run.Spec.Name)
	var figures []files.File
	var tables store.Tables
	var metadata store.Metadata
	var group errgroup.Group
	group.Go(func() error {
		built, err := figure.Build(w.run.Spec, results)
		if err == nil {
			figures, err = renderFigure(built, store.GetFigureStem(w.OutputDirectory, w.run.Spec.Name))
		}
		return err
	})
	group.Go(func() (err error) {
		if tables, err = encodeTables(w.run.Spec.Plan, results); err == nil {
			difference = compareWithStored(directory, results.Trials, tables[store.TrialsFile])
		}
		return err
	})
	group.Go(func() (err error) {
		metadata, err = w.run.buildMetadata()
		return err
	})
	if err := cmp.Or(group.Wait(), w.run.CheckOverwrite(w.OutputDirectory, w.Force)); err != nil {
		return difference, err
	}
	metadata.OtherProvenances = w.otherProvenances
	metadata.InputChecksums = collectChecksums(w.dependencies)
	return difference, store.WriteRun(files.Replacer{}, directory, metadata, tables, figures)
}

// WriteFigure replaces the figure of a stored run.
func (s *StoredRun) WriteFigure(built chart.Figure, outputDirectory string, force bool) error {
	if err := s.checkFigureOverwrite(outputDirectory, force); err != nil {
		return err
	}
	figures, err := renderFigure(built, store.GetFigureStem(outputDirectory, s.Spec.Name))
	if err != nil {
		return err
	}
	return files.Replacer{}.Replace(figures)
}

// renderFigure returns the figure in every format. The SVG is first: it identifies the others as w2lab's.
func renderFigure(built chart.Figure, stem string) ([]files.File, error) {
	formats := []string{"svg", "png", "pdf"}
	figures := make([]files.File, len(formats))
	var group errgroup.Group
	for index, format := range formats {
		figures[index].Path = stem + "." + format
		group.Go(func() (err error) {
			figures[index].Content, err = chart.Render(built, format)
			return err
		})
	}
	return figures, group.Wait()
}

func (r *Run) buildMetadata() (store.Metadata, error) {
	metadata := store.Metadata{Command: r.Spec.Command, Origin: r.Origin}
	var specError, covarianceError error
	metadata.Spec, specError = json.Marshal(r.Spec)
	if covariances := r.Spec.Plan.GetCovariances(); covariances != nil {
		metadata.Covariances, covarianceError = json.Marshal(covariances)
	}
	return metadata, cmp.Or(specError, covarianceError)
}
