package spec

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/document"
	"github.com/w2lab/w2lab/internal/formula"
	"github.com/w2lab/w2lab/internal/keyerror"
	"github.com/w2lab/w2lab/internal/table"
)

// ClaimKeys are the keys of every type of claim.
type ClaimKeys struct {
	Name      string `json:"name"`
	Statement string `json:"statement,omitempty"` // claims with the same one share a line of a long summary
	Source    string `json:"source,omitempty" oneof:"paper,own"`
	View
	Expect string `json:"expect,omitempty" oneof:"holds,fails,inconclusive"`
	Note   string `json:"note,omitempty"`
}

// GetKeys makes a struct that embeds ClaimKeys half of a [ClaimDefinition].
func (k *ClaimKeys) GetKeys() *ClaimKeys { return k }

// A ClaimDefinition points to a struct that embeds [ClaimKeys], and has a field for each key of its own type.
type ClaimDefinition interface {
	GetKeys() *ClaimKeys
	// Resolve validates the type's keys and fills in their defaults. Its errors are *keyerror.Error.
	Resolve(s *Spec) error
}

// A ClaimType is an entry of the registry, which package claim fills.
type ClaimType struct {
	Name       string
	MarkerKeys []string // a claim with one of these keys has this type
	New        func() ClaimDefinition
}

var claimTypes []ClaimType

// RegisterClaimType adds a type of claim. Call it from an init function.
func RegisterClaimType(claimType ClaimType) { claimTypes = append(claimTypes, claimType) }

// GetClaimTypes returns the registered types.
func GetClaimTypes() []ClaimType { return slices.Clone(claimTypes) }

// hasKey reports whether claims of the type have the key.
func (t ClaimType) hasKey(key string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeOf(t.New()).Elem()), func(field reflect.StructField) bool {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return name != "" && name == key
	})
}

// A Claim is a statement about y that the results decide.
type Claim struct {
	*ClaimKeys
	TypeName   string
	Definition ClaimDefinition

	foreignKeys []string // written, but of other types
}

// MarshalJSON writes the claim's keys.
func (c Claim) MarshalJSON() ([]byte, error) { return json.Marshal(c.Definition) }

// DecodeNode finds the claim's type from its keys, and decodes them.
func (c *Claim) DecodeNode(node document.Node) error {
	keys, err := node.GetKeys()
	if err != nil {
		return err
	}
	claimType, err := findClaimType(node, keys)
	if err != nil {
		return err
	}
	values := map[string]any{}
	for _, key := range keys {
		if !claimType.hasKey(key) && isClaimKey(key) {
			c.foreignKeys = append(c.foreignKeys, key)
		} else {
			values[key] = node.GetChild(key).Value
		}
	}
	c.TypeName, c.Definition = claimType.Name, claimType.New()
	c.ClaimKeys = c.Definition.GetKeys()
	node.Value = values
	return node.Decode(c.Definition)
}

func isClaimKey(key string) bool {
	return slices.ContainsFunc(claimTypes, func(t ClaimType) bool { return t.hasKey(key) })
}

func findClaimType(node document.Node, keys []string) (ClaimType, error) {
	var found []ClaimType
	markerKeys := map[string]bool{}
	for _, claimType := range claimTypes {
		markerKeys[strings.Join(claimType.MarkerKeys, " and/or ")] = true
		if slices.ContainsFunc(claimType.MarkerKeys, func(key string) bool { return slices.Contains(keys, key) }) {
			found = append(found, claimType)
		}
	}
	if len(found) == 1 {
		return found[0], nil
	}
	if index := slices.IndexFunc(keys, func(key string) bool { return !isClaimKey(key) }); index >= 0 {
		var known []string
		for _, claimType := range claimTypes {
			known = append(known, claimType.MarkerKeys...)
		}
		return ClaimType{}, node.NewUnknownKeyError(keys[index], known)
	}
	return ClaimType{}, node.Errorf("a claim has exactly one of these keys, got %d: %s", len(found), strings.Join(slices.Sorted(maps.Keys(markerKeys)), "; "))
}

// resolveClaims validates the claims and fills in their defaults.
func (s *Spec) resolveClaims() error {
	for index, c := range s.Claims {
		node := s.GetItem("claim", index)
		for _, key := range c.foreignKeys {
			s.rejectIneffective(node.GetChild(key), "%s has no effect in a claim of the type %s; leave it out", key, c.TypeName)
		}
		c.Name = cmp.Or(c.Name, fmt.Sprint("claim ", index+1))
		c.X, c.Y = cmp.Or(c.X, table.Size), cmp.Or(c.Y, experiments.CostErrorColumn)
		if s.IsStored {
			c.Y = formula.RemoveComments(c.Y)
			s.removeInvalidBest(node, c.ClaimKeys)
		}
		if c.Best != "" && slices.Contains(c.By, c.Best) {
			s.rejectIneffective(node.GetChild("best"), "best has no effect, since by keeps each value of %s apart; leave one of them out", c.Best)
		}
		if c.To != 0 && c.From > c.To {
			return s.WrapWithLocation("claim", index, keyerror.Errorf("from", "from is greater than to; exchange them"))
		}
		if err := s.WrapWithLocation("claim", index, c.Definition.Resolve(s)); err != nil {
			return err
		}
	}
	return nil
}

// removeInvalidBest drops a value of best that format 1 accepted, and ignored, in a bound or a tail.
func (s *Spec) removeInvalidBest(node document.Node, keys *ClaimKeys) {
	isValid := keys.Best == table.Estimator || slices.Contains(s.Plan.Settings, keys.Best)
	if !isValid && node.GetChild("best").IsLenient() {
		keys.Best = ""
	}
}
