package machine_test

import (
	"testing"

	"github.com/w2lab/w2lab/internal/machine"
)

func TestMemoryLimitFollowsSlurm(t *testing.T) {
	t.Setenv("SLURM_CPUS_PER_TASK", "4")
	for _, test := range []struct {
		perNode, perCPU   string
		expectedMebibytes int64
	}{{"100", "", 100}, {"", "50", 200}, {"10", "100", 400}, {"300", "10", 300}} {
		t.Setenv("SLURM_MEM_PER_NODE", test.perNode)
		t.Setenv("SLURM_MEM_PER_CPU", test.perCPU)
		if actual := machine.GetMemoryLimit() >> 20; actual != test.expectedMebibytes {
			t.Errorf("%+v: limit is %d MiB", test, actual)
		}
	}
}

func TestCoreCountFollowsSlurm(t *testing.T) {
	t.Setenv("SLURM_CPUS_PER_TASK", "1")
	if actual := machine.GetCoreCount(); actual != 1 {
		t.Errorf("core count is %d, expected 1", actual)
	}
}
