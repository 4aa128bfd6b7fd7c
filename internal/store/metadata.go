package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/w2lab/w2lab"
	"github.com/w2lab/w2lab/internal/files"
	"github.com/w2lab/w2lab/internal/machine"
	"github.com/w2lab/w2lab/pkg/ot"
)

// Format is the version of the results directory that this program writes.
const Format = 2

// Metadata is the content of run.json.
type Metadata struct {
	Format  int    `json:"format"`
	Command string `json:"command"` // the shell command that produces the run
	Version string `json:"version"`
	Origin
	Provenance // of the process that wrote the tables
	// OtherProvenances are those of cached trials, where they differ from the writer's.
	OtherProvenances []Provenance      `json:"other_machines,omitempty"`
	Checksums        map[string]string `json:"checksums,omitempty"`       // by table file; format 1 has none
	InputChecksums   map[string]string `json:"input_checksums,omitempty"` // by file that an outside estimator depends on
	Spec             json.RawMessage   `json:"spec"`                      // resolved
	Covariances      json.RawMessage   `json:"covariances,omitempty"`
}

// An Origin identifies the spec of a run, and the overrides that were applied to it.
type Origin struct {
	// SpecPath is the spec's file: absolute in memory, and relative to the results directory in
	// run.json. It is empty for a built-in spec, and unknown in format 1.
	SpecPath  string   `json:"spec_path,omitempty"`
	Argument  string   `json:"spec_argument"` // the spec as the command line named it
	IsBuiltin bool     `json:"spec_builtin,omitempty"`
	Set       []string `json:"set,omitempty"`
	Quick     bool     `json:"quick,omitempty"`
}

// HasOverrides reports whether --set or --quick changed the spec.
func (o Origin) HasOverrides() bool { return len(o.Set) > 0 || o.Quick }

// HasSameOverrides reports whether two runs have the same --set and --quick.
func (o Origin) HasSameOverrides(other Origin) bool {
	return slices.Equal(o.Set, other.Set) && o.Quick == other.Quick
}

// A Provenance is all that the last bits of a result depend on.
type Provenance struct {
	Code     string `json:"code"` // the fingerprint of the numerical code
	Compiler string `json:"compiler"`
	CPU      string `json:"cpu"`
	Kernel   string `json:"kernel"`
}

// GetProvenance returns the provenance of this process.
var GetProvenance = sync.OnceValue(func() Provenance {
	compiler := runtime.Version() + " " + runtime.GOARCH
	if info, ok := debug.ReadBuildInfo(); ok {
		// From GOAMD64=v3 on, the compiler fuses multiplications and additions.
		if index := slices.IndexFunc(info.Settings, func(setting debug.BuildSetting) bool { return setting.Key == "GOAMD64" }); index >= 0 {
			compiler += " " + info.Settings[index].Value
		}
	}
	return Provenance{w2lab.ComputeFingerprint(w2lab.Numerical), compiler, machine.GetCPUName(), ot.Kernels()[0]}
})

// IsBitReproducible reports whether this process has the provenance of every trial of the run.
func (m Metadata) IsBitReproducible() bool {
	return m.Provenance == GetProvenance() && len(m.OtherProvenances) == 0
}

// ReadMetadata reads the run.json of a results directory, of any released format.
func ReadMetadata(directory string) (metadata Metadata, err error) {
	path := filepath.Join(directory, MetadataFile)
	content, err := os.ReadFile(path)
	if err != nil {
		return metadata, err
	}
	if err := json.Unmarshal([]byte(files.DecodeText(content)), &metadata); err != nil {
		return metadata, fmt.Errorf("%s is corrupted: %w; run its spec again", path, err)
	}
	switch {
	case metadata.Format > Format:
		return metadata, fmt.Errorf("%s has format %d, and this w2lab reads formats up to %d; use a newer w2lab", path, metadata.Format, Format)
	case metadata.Format < 1 || metadata.Spec == nil:
		return metadata, fmt.Errorf("%s lacks the key format or spec; run its spec again", path)
	case metadata.Format == 1:
		metadata.Origin = parseFormat1Command(metadata.Command)
	}
	if metadata.SpecPath = filepath.FromSlash(metadata.SpecPath); metadata.SpecPath != "" && !filepath.IsAbs(metadata.SpecPath) {
		metadata.SpecPath = filepath.Join(ResolveDirectory(directory), metadata.SpecPath)
	}
	return metadata, nil
}

// EncodeMetadata returns the run.json for a results directory, in the current format and with the
// version and provenance of this process.
func EncodeMetadata(directory string, metadata Metadata) (files.File, error) {
	metadata.Format = Format
	metadata.Version = w2lab.GetVersion()
	metadata.Provenance = GetProvenance()
	// There is no relative path to another volume of Windows, or for an empty SpecPath.
	if relative, err := filepath.Rel(ResolveDirectory(directory), metadata.SpecPath); err == nil {
		metadata.SpecPath = filepath.ToSlash(relative)
	}
	content, err := json.MarshalIndent(metadata, "", " ")
	return files.File{Path: filepath.Join(directory, MetadataFile), Content: append(content, '\n')}, err
}
