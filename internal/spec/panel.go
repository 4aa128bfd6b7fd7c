package spec

import (
	"cmp"
	"math"
	"slices"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
)

// The types of panel. All but CurvePanel are values of the key show.
const (
	MeanPanel     = "mean"
	BestPanel     = "best"
	SlopePanel    = "slope"
	FrontierPanel = "frontier"
	CurvePanel    = "curve"
)

// A Panel is one plot of the figure.
type Panel struct {
	View
	Title           string            `json:"title,omitempty"`
	XLabel          string            `json:"x_label,omitempty"`
	YLabel          string            `json:"y_label,omitempty"`
	XLimits         []float64         `json:"x_limits,omitempty"`
	YLimits         []float64         `json:"y_limits,omitempty"`
	Scale           string            `json:"scale,omitempty" oneof:"log,linear,log-x,log-y"`
	Show            string            `json:"show,omitempty" oneof:"mean,best,slope,frontier"`
	Guide           []formula.Formula `json:"guide,omitempty"`   // exponents of x
	Overlay         []formula.Formula `json:"overlay,omitempty"` // curves over the same rows
	OverlayLabel    []string          `json:"overlay_label,omitempty"`
	ReferenceValues string            `json:"reference_values,omitempty"`
	ReferenceNote   string            `json:"reference_note,omitempty"`
	Curve           []string          `json:"curve,omitempty"` // kept curves, drawn in place of y against x
	Style           string            `json:"style,omitempty" oneof:"line,steps,points"`

	Index      int                    `json:"-"` // among the panels as they were written, for the location of an error
	References *table.ReferenceValues `json:"-"` // the content of ReferenceValues
}

// GetType returns one of the types of panel.
func (p Panel) GetType() string {
	if len(p.Curve) > 0 {
		return CurvePanel
	}
	return cmp.Or(p.Show, MeanPanel)
}

// A panelKeyRule says when a key has an effect.
type panelKeyRule struct {
	key         string
	isEffective bool
	requirement string // completes "KEY has no effect here: "
	clear       func()
}

func (p *Panel) getKeyRules(hasReferenceValues bool) []panelKeyRule {
	hasType := func(types ...string) bool { return slices.Contains(types, p.GetType()) }
	hasGuide := hasType(MeanPanel, BestPanel)
	hasOverlay := !hasType(FrontierPanel)
	fitsSlope := hasType(SlopePanel) || hasGuide && len(p.Guide) > 0
	const rangeRequirement = `it limits the fit of a slope, which needs guide or show = "slope"; to crop the axis, use x_limits`
	return []panelKeyRule{
		{"show", !hasType(CurvePanel), "the panel draws a curve", func() { p.Show = "" }},
		{"x", !hasType(CurvePanel), "a curve has its own x", func() { p.X = "" }},
		{"y", !hasType(CurvePanel) || p.Best != "" && p.BestBy == "", "beside curve it only gives the error that best minimizes", func() { p.Y = "" }},
		{"style", hasType(CurvePanel), "it needs curve", func() { p.Style = "" }},
		{"guide", hasGuide, `it needs show = "mean" or "best", and no curve`, func() { p.Guide = nil }},
		{"from", fitsSlope, rangeRequirement, func() { p.From = 0 }},
		{"to", fitsSlope, rangeRequirement, func() { p.To = 0 }},
		{"overlay", hasOverlay, "a frontier has no rows along x to evaluate it on", func() { p.Overlay = nil }},
		{"overlay_label", hasOverlay && len(p.Overlay) > 0, "it needs overlay", func() { p.OverlayLabel = nil }},
		{"by", len(p.By) == 0 || slices.ContainsFunc(p.By, p.canSplitSeries), "it names only the setting along which each series runs", func() { p.By = nil }},
		{"best", !slices.Contains(p.By, p.Best) || hasType(BestPanel), "by keeps its values apart", func() { p.Best, p.BestBy = "", "" }},
		{"reference_note", hasType(MeanPanel) && hasReferenceValues, "it needs reference_values", func() { p.ReferenceNote = "" }},
		{ReferenceValuesKey, hasType(MeanPanel), `it needs show = "mean", and no curve`, func() { p.ReferenceValues = "" }},
	}
}

// canSplitSeries reports whether the values of a column can give separate series.
func (p *Panel) canSplitSeries(column string) bool {
	if p.GetType() == CurvePanel || p.GetType() == FrontierPanel {
		return true
	}
	return column != cmp.Or(p.X, table.Size) && (p.GetType() != SlopePanel || column != table.Size)
}

// resolvePanel removes the keys without effect, fills in the defaults and reads the reference values.
// Its errors are *keyerror.Error.
func (s *Spec) resolvePanel(p *Panel, node document.Node) (err error) {
	for _, rule := range p.getKeyRules(node.GetChild(ReferenceValuesKey).Value != nil) {
		if !rule.isEffective {
			s.rejectIneffective(node.GetChild(rule.key), "panel %d: %s has no effect here: %s", p.Index+1, rule.key, rule.requirement)
			rule.clear()
		}
	}
	if s.IsStored {
		p.Y = formula.RemoveComments(p.Y)
	}
	isValidBest := slices.Contains(s.Plan.Settings, p.Best) && p.Best != cmp.Or(p.X, table.Size)
	if p.GetType() == FrontierPanel && !isValidBest && node.GetChild("best").IsLenient() { // format 1 ignored it
		p.Best = ""
	}
	if p.GetType() != CurvePanel {
		p.X = cmp.Or(p.X, table.Size)
		p.Y = cmp.Or(p.Y, s.Plan.GetDefaultQuantities()[0])
	}
	if err := p.validate(s.IsStored); err != nil || p.ReferenceValues == "" {
		return err
	}
	p.References, err = s.LoadReferenceValues(p.ReferenceValues)
	return err
}

func (p *Panel) validate(isStored bool) error {
	axis, _ := experiments.GetAxis(p.X)
	switch {
	case p.GetType() == BestPanel && p.Best == "":
		return keyerror.Errorf("show", `show = "best" needs a setting to choose, as in best = "lambda"`)
	case p.GetType() == SlopePanel && (p.X == table.Size || axis.IsText) && !isStored:
		return keyerror.Errorf("show", `show = "slope" fits along n and needs another numeric setting as x, such as x = "d"; got %q`, p.X)
	case p.To != 0 && p.From > p.To && !isStored:
		return keyerror.Errorf("from", "from = %g is greater than to = %g; exchange them", p.From, p.To)
	case len(p.OverlayLabel) > 0 && len(p.OverlayLabel) != len(p.Overlay):
		return keyerror.Errorf("overlay_label", "overlay_label has %d labels, expected %d, one for each overlay", len(p.OverlayLabel), len(p.Overlay))
	}
	return cmp.Or(validateLimits("x_limits", p.XLimits), validateLimits("y_limits", p.YLimits))
}

// The magnitudes and the least relative width of limits that an axis can divide into ticks.
const (
	maxLimit              = 1e100
	minLimitRelativeWidth = 1e-9
)

func validateLimits(key string, limits []float64) error {
	if limits == nil {
		return nil
	}
	if len(limits) != 2 || limits[0] >= limits[1] {
		return keyerror.Errorf(key, "%s is %v; expected two increasing numbers, such as [0.01, 1]", key, limits)
	}
	magnitude := max(math.Abs(limits[0]), math.Abs(limits[1]))
	if magnitude > maxLimit || magnitude < 1/maxLimit || limits[1]-limits[0] < minLimitRelativeWidth*magnitude {
		return keyerror.Errorf(key, "%s is %v; expected magnitudes from %g to %g and a relative width of at least %g",
			key, limits, 1/maxLimit, maxLimit, minLimitRelativeWidth)
	}
	return nil
}
