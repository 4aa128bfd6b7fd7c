// Package machine reports the cores and the memory that this process may use.
package machine

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"strconv"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/klauspost/cpuid/v2"
)

// GetCoreCount returns the number of cores that the system, a container or Slurm grants.
func GetCoreCount() int {
	coreCount := runtime.GOMAXPROCS(0)
	if granted := getSlurmCoreCount(); granted > 0 {
		return min(coreCount, granted)
	}
	return coreCount
}

// GetMemoryLimit returns the bytes that the system, a container or Slurm grants.
func GetMemoryLimit() int64 {
	limit := uint64(math.MaxInt64)
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if bytes, err := provider(); err == nil {
			limit = min(limit, bytes)
		}
	}
	// Slurm sets one of the two variables, and a job submitted from an allocation may inherit the other.
	// The maximum never rejects a trial that fits, and the cgroup's limit applies where Slurm enforces one.
	perNode := getIntegerVariable("SLURM_MEM_PER_NODE")
	perCPU := getIntegerVariable("SLURM_MEM_PER_CPU")
	if mebibytes := max(perNode, perCPU*max(getSlurmCoreCount(), 1)); mebibytes > 0 {
		limit = min(limit, uint64(mebibytes)<<20)
	}
	return int64(limit)
}

// GetCPUName returns the processor's brand name, or else its architecture.
func GetCPUName() string { return cmp.Or(cpuid.CPU.BrandName, runtime.GOARCH) }

// getSlurmCoreCount reads the grant from the environment, since not every cluster enforces it with cgroups.
func getSlurmCoreCount() int {
	return cmp.Or(getIntegerVariable("SLURM_CPUS_PER_TASK"), getIntegerVariable("SLURM_CPUS_ON_NODE"))
}

// getIntegerVariable returns 0 for an environment variable that is unset or not an integer.
func getIntegerVariable(name string) int {
	value, _ := strconv.Atoi(os.Getenv(name))
	return value
}
