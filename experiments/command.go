package experiments

import (
	"encoding/json"
	"time"

	"github.com/w2lab/w2lab/internal/document"
)

// A Command is an estimator that a spec declares as an external program.
type Command struct {
	Name       string   `json:"name"`
	Command    []string `json:"command"`
	UsesLambda bool     `json:"uses_lambda,omitempty"`
	Timeout    Duration `json:"timeout,omitzero"` // of one trial; zero for none
	Inputs     []string `json:"inputs,omitempty"` // further files that its results depend on
}

// GetTraits returns the traits of the command's estimator.
func (c Command) GetTraits() Traits {
	return Traits{Name: c.Name, Label: c.Name, UsesLambda: c.UsesLambda, HasPotentials: true, HasUniquePotentials: true, NeedsSamples: true}
}

var newCommandEstimator func(Command) Estimator

// RegisterCommandFactory sets the function that makes the estimator of a command.
func RegisterCommandFactory(factory func(Command) Estimator) { newCommandEstimator = factory }

// A Duration is a positive time span, written like "30s".
type Duration struct{ time.Duration }

// DecodeNode implements [document.Decoder].
func (d *Duration) DecodeNode(node document.Node) (err error) {
	text, _ := node.Value.(string)
	if d.Duration, err = time.ParseDuration(text); err != nil || d.Duration <= 0 {
		return node.NewMismatchError(`a positive duration with its unit, such as "30s" or "5m"`)
	}
	return nil
}

// MarshalJSON writes the duration as a spec would.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(d.String()) }
