package experiments

// CurveTraits are what figures need to know about the kept curves of one name.
type CurveTraits struct {
	Name, Label string
	IsSymbol    bool // Label is a mathematical symbol, set in italics
	// IsExact says that all trials sample one function, which a figure draws once.
	IsExact bool
	// DependsOnEstimator is false for a curve of the measures.
	DependsOnEstimator bool
}

var curves registry[CurveTraits]

// RegisterCurve adds the traits of a curve.
func RegisterCurve(traits CurveTraits) { curves.addEntry(traits.Name, traits) }

// GetCurveTraits returns the traits of the curves of the given name.
func GetCurveTraits(name string) (CurveTraits, bool) { return curves.getEntry(name) }

func init() {
	for _, traits := range []CurveTraits{
		{Name: "mu", Label: "μ", IsSymbol: true},
		{Name: "nu", Label: "ν", IsSymbol: true},
		{Name: "phi", Label: "φ", IsSymbol: true, DependsOnEstimator: true},
		{Name: "psi", Label: "ψ", IsSymbol: true, DependsOnEstimator: true},
		{Name: "true_phi", Label: "true φ", IsExact: true},
		{Name: "true_psi", Label: "true ψ", IsExact: true},
		{Name: "profile", Label: "profile", IsExact: true},
		{Name: "histogram", Label: "histogram"},
		{Name: "gap", Label: "gap", DependsOnEstimator: true},
	} {
		RegisterCurve(traits)
	}
}
