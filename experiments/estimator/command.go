package estimator

import (
	"context"
	"fmt"

	"github.com/w2lab/w2lab/experiments"
	"github.com/w2lab/w2lab/internal/worker"
	"github.com/w2lab/w2lab/pkg/ot"
)

func init() {
	experiments.RegisterCommandFactory(func(definition experiments.Command) experiments.Estimator { return command{definition} })
}

type poolsKey struct{}

// WithCommandPools returns a context in which outside estimators run on the given pools, by name.
// In any other context they fail, so no command starts unless the caller has allowed it.
func WithCommandPools(ctx context.Context, pools map[string]*worker.Pool) context.Context {
	return context.WithValue(ctx, poolsKey{}, pools)
}

// A command is an outside estimator: a program that replies to JSON lines.
type command struct{ experiments.Command }

func (c command) Estimate(ctx context.Context, problem experiments.Problem) (estimate experiments.Estimate, err error) {
	pools, _ := ctx.Value(poolsKey{}).(map[string]*worker.Pool)
	if pools[c.Name] == nil {
		return estimate, fmt.Errorf("the command of the estimator %q is not allowed to run", c.Name)
	}
	if c.UsesLambda {
		if estimate.Lambda, err = problem.GetLambda(ctx); err != nil {
			return estimate, err
		}
	}
	x, y := problem.Mu.(ot.Cloud).Points, problem.Nu.(ot.Cloud).Points // guaranteed by Traits.NeedsSamples
	var reply commandReply
	err = pools[c.Name].RunExchange(ctx, worker.Exchange{
		BuildRequest: func(directory string) ([]byte, error) {
			return encodeRequest(directory, x, y, estimate.Lambda, uint32(problem.Seed))
		},
		ParseReply: func(line []byte) (err error) {
			reply, err = parseReply(line, len(x))
			return err
		},
	})
	estimate.Value, estimate.F = reply.value, reply.potential
	estimate.Values = map[string]float64{experiments.StandardErrorColumn: reply.standardError}
	return estimate, err
}
