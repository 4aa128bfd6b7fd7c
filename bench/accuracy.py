"""The judge of an answer: NumPy in float64, on the true kernel, whatever the solver believes of itself."""

import numpy as np

from problems import Array, Problem

MAX_JUDGED_PAIRS = 10**7  # of each marginal; beyond it the judge takes a random sample of points
MIN_SAMPLE_SIZE = 200
BLOCK_PAIRS = 200_000  # fits the level 2 cache


def compute_log_sums(problem: Problem, targets: Array, sources: Array, log_masses: Array) -> Array:
    """For each target x, log Σ_j exp(log_masses[j] − c(x, sources[j])/ε)."""
    ratios, step = np.empty(len(targets)), 1 + BLOCK_PAIRS // len(sources)
    for start in range(0, len(targets), step):
        exponents = log_masses - problem.compute_cost(targets[start : start + step], sources) / problem.epsilon
        largest = exponents.max(1, keepdims=True)
        exponents -= largest
        ratios[start : start + step] = largest[:, 0] + np.log(np.exp(np.maximum(exponents, -700, out=exponents), out=exponents).sum(1))
    return ratios


def compute_marginal_error(problem: Problem, f: Array, g: Array) -> float:
    """The larger L1 error of the two marginals of the potentials' plan, scaled to the mass one."""
    if not (np.isfinite(f).all() and np.isfinite(g).all()):
        return float("inf")
    rng, errors = np.random.default_rng(0), []
    sides = [(problem.x, problem.a, f.astype(float)), (problem.y, problem.b, g.astype(float))]
    for (points, weights, potential), (sources, masses, source_potential) in (sides, sides[::-1]):
        sample_size = max(MIN_SAMPLE_SIZE, MAX_JUDGED_PAIRS // len(sources))
        if sample_size < len(points):
            sample = rng.choice(len(points), size=sample_size, p=weights)
            points, weights, potential = points[sample], np.full(sample_size, 1 / sample_size), potential[sample]
        log_masses = source_potential / problem.epsilon + np.log(masses)
        log_ratios = potential / problem.epsilon + compute_log_sums(problem, points, sources, log_masses)
        ratios = np.exp(log_ratios - log_ratios.max())
        errors.append(float(weights @ np.abs(ratios / (weights @ ratios) - 1)))
    return max(errors)
