// Package ot estimates the squared Wasserstein distance W₂² between two measures, given as
// points or as masses on a grid.
//
// One call does it, and the zero settings work:
//
//	r, err := ot.Solve(ctx, ot.Cloud{Points: x}, ot.Cloud{Points: y}, ot.Settings{})
//
// The cost is |x−y|² and the entropy has the weight 2λ:
//
//	T_λ(μ,ν) = min over couplings γ of ∫|x−y|² dγ + 2λ·KL(γ | μ⊗ν)
//	S_λ(μ,ν) = T_λ(μ,ν) − ½T_λ(μ,μ) − ½T_λ(ν,ν)
//	R_λ(μ,ν) = 2·S_λ(μ,ν) − S_{√2·λ}(μ,ν)
//
// and the plug-in is T_0, solved exactly. Memory is linear in the number of points.
//
// No function changes its arguments or keeps them, and all may be called from many goroutines.
// On one machine a result is the same to the last bit for any number of threads.
package ot
