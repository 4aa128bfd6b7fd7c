package spec

import (
	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/table"
)

// Presentation is the part of a spec that says what to draw and to check.
type Presentation struct {
	Figure Figure  `json:"figure,omitzero"`
	Panels []Panel `json:"panel,omitempty"`
	Claims []Claim `json:"claim,omitempty"`
}

// resolvePresentation fills in the defaults of the presentation, once s.Plan is known.
func (s *Spec) resolvePresentation() error {
	if err := s.resolveFigure(); err != nil {
		return err
	}
	return s.resolveClaims()
}

// shrinkPresentation adapts the panels to the sizes of --quick. It removes the ranges, the
// reference values and the claims, which are about the full sizes.
func (s *Spec) shrinkPresentation(shrinkSize func(float64) float64) {
	for i, p := range s.Panels {
		s.Panels[i].From, s.Panels[i].To = 0, 0
		s.Panels[i].XLimits, s.Panels[i].YLimits, s.Panels[i].ReferenceValues = nil, nil, ""
		for column, values := range p.Where {
			for k, v := range values {
				axis, _ := experiments.GetAxis(column)
				if x, ok := v.(float64); ok && (column == s.GetKind().SizeKey || column == table.SizeNu) {
					values[k] = shrinkSize(x)
				} else if ok && axis.IsReciprocal {
					values[k] = 1 / shrinkSize(1/x)
				}
			}
		}
	}
	s.Claims = nil
}
