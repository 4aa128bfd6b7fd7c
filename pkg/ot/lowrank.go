package ot

import "github.com/w2lab/w2lab/pkg/ot/internal/geometry"

// approximateGeometry returns the geometry on which to solve a term at ε: the low-rank one
// if a trial shows that it is accurate and faster, and else the explicit one.
func (p *problem) approximateGeometry(explicit geometry.Explicit, eps float64) geometry.Geometry {
	cloud, isCloud := explicit.(*geometry.Cloud)
	isAllowed := p.Geometry == GeometryLowRank || p.Geometry == "" && !p.Plain
	if !isCloud || !isAllowed {
		return explicit
	}
	if lowRank := geometry.NewLowRank(cloud); lowRank.Prepare(eps, p.Tolerance) {
		return lowRank
	}
	return explicit
}
