package slurm

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// defaultMaxArraySize is the default of MaxArraySize in slurm.conf(5). The largest index is one less.
const defaultMaxArraySize = 1001

var (
	arraySyntax         = regexp.MustCompile(`^\[?([^%\]]+)\]?(%\d+)?$`)
	arrayRange          = regexp.MustCompile(`^(\d+)(?:-(\d+)(?::[1-9]\d*)?)?$`)
	maxArraySizeSetting = regexp.MustCompile(`(?m)^MaxArraySize\s*=\s*(\d+)`)
)

// validateArray checks that the value of --array has only indices from 1 to shardCount.
func validateArray(value string, shardCount int) error {
	invalid := fmt.Errorf("the sbatch option --array=%s must have indices from 1 to --shards, which is %d; to run five shards at a time, use --array=1-%[2]d%%5", value, shardCount)
	match := arraySyntax.FindStringSubmatch(value)
	if match == nil {
		return invalid
	}
	for item := range strings.SplitSeq(match[1], ",") {
		bounds := arrayRange.FindStringSubmatch(item)
		if bounds == nil {
			return invalid
		}
		first, _ := strconv.Atoi(bounds[1]) // saturates on overflow
		last := first
		if bounds[2] != "" {
			last, _ = strconv.Atoi(bounds[2])
		}
		if first < 1 || last < first || last > shardCount {
			return invalid
		}
	}
	return nil
}

// validateShardCount checks shardCount against MaxArraySize. It queries the cluster only above the default.
func validateShardCount(ctx context.Context, shardCount int) error {
	if shardCount < 1 {
		return fmt.Errorf("--shards must be at least 1, got %d", shardCount)
	}
	maxArraySize, origin := defaultMaxArraySize, "Slurm's default"
	if shardCount >= maxArraySize {
		configuration, _ := exec.CommandContext(ctx, "scontrol", "show", "config").Output() // without it the default applies
		if match := maxArraySizeSetting.FindSubmatch(configuration); match != nil {
			maxArraySize, _ = strconv.Atoi(string(match[1]))
			origin = "this cluster's"
		}
	}
	if shardCount >= maxArraySize {
		return fmt.Errorf("--shards must be at most %d, got %d: %s MaxArraySize is %d", maxArraySize-1, shardCount, origin, maxArraySize)
	}
	return nil
}
