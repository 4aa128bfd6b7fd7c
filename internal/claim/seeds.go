package claim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/w2lab/w2lab/internal/table"
)

// combineSeeds returns one verdict for the series of all seeds, which is inconclusive unless they
// agree. Its numbers are those of the seed with the median slack.
func combineSeeds(verdicts []Verdict, group []table.Series) Verdict {
	if group[0].GetValue(table.Seed).Empty() {
		return verdicts[0]
	}
	seedsByVerdict := map[string][]string{}
	for index, v := range verdicts {
		seedsByVerdict[v.Verdict] = append(seedsByVerdict[v.Verdict], group[index].GetValue(table.Seed).String())
	}
	sorted := slices.SortedStableFunc(slices.Values(verdicts), func(a, b Verdict) int { return cmp.Compare(a.Slack, b.Slack) })
	combined := sorted[(len(sorted)-1)/2]
	combined.SeedCount, combined.HoldingSeedCount = len(verdicts), new(len(seedsByVerdict[Holds]))
	count := fmt.Sprintf("holds in %d of %d seeds", *combined.HoldingSeedCount, combined.SeedCount)
	combined.Found = fmt.Sprintf("%s; median seed: %s", count, combined.Found)
	combined.Summary = fmt.Sprintf("%s; %s", count, strings.Split(combined.Summary, ", margin")[0])
	if len(seedsByVerdict) > 1 {
		var parts []string
		for _, verdict := range []string{Fails, Inconclusive} {
			if seeds := seedsByVerdict[verdict]; len(seeds) > 0 {
				parts = append(parts, fmt.Sprintf("%s with seed = %s", verdict, strings.Join(seeds, ", ")))
			}
		}
		combined.Verdict = Inconclusive
		combined.Reason = fmt.Sprintf("the seeds disagree: it %s (%s)", count, strings.Join(parts, "; "))
	}
	return combined
}

// labelSeeds adds each seed to the series of its verdict, for a claim that keeps the seeds apart.
func labelSeeds(verdicts []Verdict, group []table.Series) []Verdict {
	for index := range verdicts {
		verdicts[index].Series += ", seed=" + group[index].GetValue(table.Seed).String()
	}
	return verdicts
}
