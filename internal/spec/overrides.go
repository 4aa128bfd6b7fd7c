package spec

import (
	"slices"

	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/table"
)

// selectionKeys are the keys of a panel or a claim that decide which rows it needs.
var selectionKeys = []string{table.Sweep, table.Estimator, "where", "from", "to", ReferenceValuesKey}

// removeOverriddenViews adapts the panels and claims to a --set that removed the rows which they are
// about, as dimension=5 does to values published for d = 10. A panel loses reference values that no longer
// match, a panel or a claim without rows is removed, and a sweep that loses its last panel gets the default ones.
// One whose own selection was overridden, or that lacks rows without --set too, stays and reports its error.
func (l loader) removeOverriddenViews(s *Spec, c Changes) {
	if len(c.Set) == 0 || len(s.Panels)+len(s.Claims) == 0 {
		return
	}
	original, err := l.resolveWithChanges(Changes{Quick: c.Quick})
	if err != nil || original.Plan.HasSameCells(s.Plan) {
		return
	}
	before, after := original.Plan.GetPlaceholder(), s.Plan.GetPlaceholder()
	losesRows := func(section string, index int, view View, references *table.ReferenceValues) bool {
		return !hasOverriddenSelection(s.GetItem(section, index)) && view.hasRows(before, references) && !view.hasRows(after, references)
	}
	var panels []Panel
	for index, p := range s.Panels {
		view := View{Selection: p.Selection, X: p.X, Y: p.Y} // a panel draws the rows outside its range too
		if p.References != nil && losesRows("panel", index, view, p.References) {
			p.ReferenceValues, p.References = "", nil
		}
		if !losesRows("panel", index, view, nil) {
			panels = append(panels, p)
		}
	}
	if len(panels) < len(s.Panels) {
		panels = append(panels, s.getReplacementPanels(panels, after.Trials)...)
	}
	s.Panels = panels
	var claims []Claim
	for index, claim := range s.Claims {
		var references *table.ReferenceValues
		if name, ok := s.GetItem("claim", index).GetChild(ReferenceValuesKey).Value.(string); ok {
			references, _ = s.LoadReferenceValues(name) // the claim has reported any error
		}
		if !losesRows("claim", index, claim.View, references) {
			claims = append(claims, claim)
		}
	}
	s.Claims = claims
}

// getReplacementPanels returns the default panels of the sweeps that a panel of s draws and no kept one does.
func (s *Spec) getReplacementPanels(kept []Panel, trials *table.Table) []Panel {
	isDrawn := func(panels []Panel, sweep string) bool {
		return slices.ContainsFunc(panels, func(p Panel) bool { return len(p.Sweep) == 0 || slices.Contains(p.Sweep, sweep) })
	}
	return slices.DeleteFunc(s.GetDefaultPanels(trials), func(p Panel) bool {
		return isDrawn(kept, p.Sweep[0]) || len(kept) > 0 && !isDrawn(s.Panels, p.Sweep[0])
	})
}

func hasOverriddenSelection(node document.Node) bool {
	return slices.ContainsFunc(selectionKeys, func(key string) bool { return isOverridden(node.GetChild(key)) })
}

// isOverridden reports whether --set gave the node or one of its keys.
func isOverridden(node document.Node) bool {
	keys, _ := node.GetKeys() // none unless it is a table
	return node.IsOverridden() || slices.ContainsFunc(keys, func(key string) bool { return node.GetChild(key).IsOverridden() })
}

// hasRows reports whether the view selects any row in its range and, if references is not nil, a row that has a reference value.
func (v View) hasRows(r table.Results, references *table.ReferenceValues) bool {
	rows, err := v.FilterRows(r.Trials)
	if err != nil || slices.Contains(rows.Settings(), v.X) && !slices.ContainsFunc(rows.Numbers(v.X), v.InRange) {
		return false
	}
	if references == nil {
		return true
	}
	if rows, err = v.Table(r); err != nil {
		return false
	}
	all, err := v.GetSeries(rows, v.X, v.Y)
	if err != nil {
		return false
	}
	matches, _ := references.MatchSeries(v.Selection, all, v.X, v.Y) // none with an error
	return slices.ContainsFunc(slices.Concat(matches...), func(match table.ReferencePoint) bool { return match.Point != nil })
}
