package sinkhorn

const (
	initialAccuracy = 1e-4 // float32 reaches it unless ε is below about 10⁻³ of the costs
	doubleAccuracy  = 1e-8 // float32 never reaches it
	accuracyMargin  = 50   // the error over the accuracy that the accelerators need; 20 to 100 work alike
	// Rounding is the cause of a stall if, over stallWindow sweeps, the error keeps more than
	// stallRatio of its size and is below stallRoundoffRatio times its round-off. The geometries'
	// model is a mean, so a stall that lasts longStallWindow may be further above it.
	longStallWindow, longStallRoundoffRatio = 12, 30
	stallWindow                             = 4
	stallRatio                              = 0.8
	stallRoundoffRatio                      = 3
)

// A precisionPolicy sets the accuracy that sweeps ask of the geometry: as loose as the current error allows.
type precisionPolicy struct {
	accuracy, tolerance float64
	needsDouble         bool
}

// newPrecisionPolicy never asks for an accuracy above valueAccuracy.
func newPrecisionPolicy(tolerance, valueAccuracy float64, needsDouble bool) precisionPolicy {
	return precisionPolicy{min(max(tolerance, initialAccuracy), valueAccuracy), min(tolerance, valueAccuracy), needsDouble}
}

// isExhausted reports whether no tighter accuracy would lower the round-off.
func (p *precisionPolicy) isExhausted(x *state) bool { return p.accuracy < x.marginalRoundoff }

// needsConfirmation reports whether x appears converged only within a round-off that can be lowered.
func (p *precisionPolicy) needsConfirmation(x *state) bool {
	return x.stoppingError <= p.tolerance && x.marginalRoundoff > p.tolerance && p.accuracy > p.tolerance
}

func hasStalled(history []float64, window int) bool {
	last := len(history) - 1
	return last >= window && history[last] > stallRatio*history[last-window]
}

// updateAccuracy takes the current state and the errors of all states at this ε.
func (p *precisionPolicy) updateAccuracy(x *state, history []float64) {
	ratio := x.marginalError / x.marginalRoundoff
	if hasStalled(history, stallWindow) && ratio < stallRoundoffRatio || hasStalled(history, longStallWindow) && ratio < longStallRoundoffRatio {
		p.needsDouble = true
	}
	// Where the value's error decides, the marginals must be as much more accurate.
	floor := p.tolerance * (x.marginalError / x.stoppingError)
	p.accuracy = min(p.accuracy, max(floor, x.marginalError/accuracyMargin))
	if p.needsDouble {
		p.accuracy = min(p.accuracy, floor, doubleAccuracy)
	}
}
