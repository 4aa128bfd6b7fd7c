package ot_test

import (
	"context"
	"fmt"
	"log"

	"github.com/w2lab/w2lab/pkg/ot"
)

func ExampleSolve() {
	x := [][]float64{{0, 0}, {1, 0}, {0, 1}}
	y := [][]float64{{3, 4}, {4, 4}, {3, 5}} // the same points, moved by 5
	r, err := ot.Solve(context.Background(), ot.Cloud{Points: x}, ot.Cloud{Points: y}, ot.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v = %.3f\n", r.Estimator, r.Value)
	// Output: S = 25.000
}

func ExampleSolve_exact() {
	mu := ot.Cloud{Points: [][]float64{{0}, {1}}, Weights: []float64{3, 1}}
	nu := ot.Cloud{Points: [][]float64{{0}, {2}}}
	r, err := ot.Solve(context.Background(), mu, nu, ot.Settings{Estimator: ot.Plugin})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(r.Value, r.Plan)
	// Output: 1.25 [{0 0 0.5} {0 1 0.25} {1 1 0.25}]
}

func ExampleGrid() {
	mu := ot.Grid{Shape: []int{4}, Mass: []float64{1, 0, 0, 0}, Periodic: true}
	nu := ot.Grid{Shape: []int{4}, Mass: []float64{0, 0, 0, 1}, Periodic: true}
	r, err := ot.Solve(context.Background(), mu, nu, ot.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", r.Value) // a quarter turn backwards
	// Output: 0.0625
}

func ExampleResult_Parts() {
	mu, nu := ot.Cloud{Points: [][]float64{{0}, {10}}}, ot.Cloud{Points: [][]float64{{1}, {11}}}
	r, err := ot.Solve(context.Background(), mu, nu, ot.Settings{Estimator: ot.T, Lambda: 0.5})
	if err != nil {
		log.Fatal(err)
	}
	parts, err := r.Parts(context.Background())
	fmt.Printf("%.3f = %.3f + %.3f %v\n", r.Value, parts.Transport, parts.Entropy, err)
	// Output: 1.693 = 1.000 + 0.693 <nil>
}
