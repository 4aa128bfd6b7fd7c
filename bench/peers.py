"""POT and OTT in each of their settings."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from problems import Array, Problem

# JAX must not start its threads before a fork. Importing it starts none.
os.environ["POT_BACKEND_DISABLE_JAX"] = "1"
import jax  # noqa: E402
import ot  # noqa: E402
from ott.geometry import epsilon_scheduler, geometry, grid, pointcloud  # noqa: E402
from ott.problems.linear.linear_problem import LinearProblem  # noqa: E402
from ott.solvers.linear import acceleration, sinkhorn  # noqa: E402

MAX_DENSE_PAIRS = 4e8  # for which a peer may store a matrix
OTT_CHECK_INTERVAL = 5  # iterations between two measurements of the error
OTT_ACCELERATIONS: dict[str, dict[str, Any]] = {
    "momentum from 20": {"momentum": acceleration.Momentum(start=20, inner_iterations=OTT_CHECK_INTERVAL)},
    "Anderson 5": {"anderson": acceleration.AndersonAcceleration(memory=5)},
    "momentum 1.6": {"momentum": acceleration.Momentum(value=1.6)},
    "Anderson 2": {"anderson": acceleration.AndersonAcceleration(memory=2)},
}
OTT_SCHEDULE = "ε scheduling"


@dataclass(frozen=True)
class Answer:
    """The potentials of an entropic solve, or the value of an exact one."""

    f: Array
    g: Array
    value: float = 0
    iteration_count: int = 0


Solver = Callable[[], Answer]


@dataclass(frozen=True)
class Setting:
    name: str
    prepare: Callable[[Problem], Solver]  # compiles, outside the timing


def convert_scalings(problem: Problem, log_u: Array, log_v: Array, iteration_count: int) -> Answer:
    f, g = problem.epsilon * (log_u - np.log(problem.a)), problem.epsilon * (log_v - np.log(problem.b))
    return Answer(f, g, iteration_count=iteration_count)


def get_pot_threshold(problem: Problem) -> float:
    """POT stops on an L2 norm. This threshold gives about the L1 error of the tolerance."""
    return 1.25 * problem.case.tolerance * float(np.linalg.norm(problem.b))


def prepare_pot_sinkhorn(method: str, dtype: Any, problem: Problem) -> Solver:
    def solve() -> Answer:
        x, y, a, b = (values.astype(dtype) for values in (problem.x, problem.y, problem.a, problem.b))
        cost = problem.compute_cost(x, y) if problem.case.is_grid else ot.dist(x, y)
        threshold, epsilon = get_pot_threshold(problem), problem.epsilon
        if method == "sinkhorn_epsilon_scaling":  # its outer test is on the square of the norm, so the inner solves must converge
            _, log = ot.bregman.sinkhorn_epsilon_scaling(a, b, cost, epsilon, 100, cost.mean(), 10**7, stopThr=threshold, log=True)
            return convert_scalings(problem, log["alpha"] / epsilon, log["beta"] / epsilon, 0)
        _, log = ot.sinkhorn(a, b, cost, epsilon, method, 10**7, threshold, log=True, warn=False)
        if method == "sinkhorn_stabilized":
            return convert_scalings(problem, log["logu"], log["logv"], log["n_iter"])
        if method == "sinkhorn_log":
            return convert_scalings(problem, log["log_u"], log["log_v"], log["niter"])
        return convert_scalings(problem, np.log(log["u"].astype(float)), np.log(log["v"].astype(float)), log["niter"])

    return solve


def prepare_pot_nystroem(anchor_count: int, problem: Problem) -> Solver:
    def solve() -> Answer:
        options = {"stopThr": get_pot_threshold(problem), "log": True, "warn": False, "random_state": 0}
        _, log = ot.bregman.empirical_sinkhorn_nystroem(
            problem.x, problem.y, problem.epsilon, anchor_count, problem.a, problem.b, **options
        )
        return convert_scalings(problem, np.log(log["u"]), np.log(log["v"]), log["niter"])

    return solve


def prepare_pot_lazy(problem: Problem) -> Solver:
    def solve() -> Answer:
        x, y, a, b = (values.astype(np.float32) for values in (problem.x, problem.y, problem.a, problem.b))
        log_u, log_v = ot.bregman.empirical_sinkhorn(x, y, problem.epsilon, a, b, stopThr=problem.case.tolerance, isLazy=True)
        return convert_scalings(problem, log_u, log_v, 0)

    return solve


def prepare_pot_exact(thread_count: int, problem: Problem) -> Solver:
    def solve() -> Answer:
        value = ot.emd2(problem.a, problem.b, ot.dist(problem.x, problem.y), numItermax=10**9, numThreads=thread_count)
        return Answer(np.empty(0), np.empty(0), float(value))

    return solve


def create_ott_geometry(problem: Problem, x: Any, y: Any, epsilon: Any) -> Any:
    if problem.case.law == "circle":
        gap = abs(x - y.T)
        return geometry.Geometry(jax.numpy.minimum(gap, 1 - gap) ** 2, epsilon=epsilon)
    if problem.case.is_grid:
        axis = jax.numpy.arange(problem.case.n, dtype=x.dtype) / problem.case.n
        return grid.Grid(x=[axis] * problem.case.dimension, epsilon=epsilon)
    return pointcloud.PointCloud(x, y, epsilon=epsilon, batch_size=None if problem.pair_count <= MAX_DENSE_PAIRS else 256)


def prepare_ott(is_log_domain: bool, dtype: Any, method: str, problem: Problem) -> Solver:
    jax.config.update("jax_enable_x64", dtype == np.float64)
    options, epsilon = dict(OTT_ACCELERATIONS.get(method, {})), problem.epsilon
    if method == OTT_SCHEDULE:  # from the size of the costs, which is about one
        initial_ratio, decay = max(1 / epsilon, 2), 0.8
        options["min_iterations"] = int(np.log(initial_ratio) / -np.log(decay)) + 1
        epsilon = epsilon_scheduler.Epsilon(epsilon, init=initial_ratio, decay=decay)
    solver = sinkhorn.Sinkhorn(is_log_domain, problem.case.tolerance, inner_iterations=OTT_CHECK_INTERVAL, max_iterations=50_000, **options)

    def compute_potentials(x: Any, y: Any, a: Any, b: Any) -> Any:
        output = solver(LinearProblem(create_ott_geometry(problem, x, y, epsilon), a, b))
        return output.f - problem.epsilon * jax.numpy.log(a), output.g - problem.epsilon * jax.numpy.log(b), output.n_iters

    arguments = [jax.numpy.asarray(values, dtype=dtype) for values in (problem.x, problem.y, problem.a, problem.b)]
    compiled = jax.jit(compute_potentials).lower(*arguments).compile()

    def solve() -> Answer:
        f, g, iteration_count = compiled(*arguments)
        return Answer(np.asarray(f), np.asarray(g), iteration_count=int(iteration_count))

    return solve


def get_precisions(problem: Problem) -> list[Any]:
    return [np.float32, np.float64] if problem.case.tolerance > 1e-7 else [np.float64]


def list_pot_kernel_settings(problem: Problem) -> list[Setting]:
    return [Setting(f"POT {dtype.__name__}", partial(prepare_pot_sinkhorn, "sinkhorn", dtype)) for dtype in get_precisions(problem)]


def list_pot_stable_settings() -> list[Setting]:
    methods = {"stabilized": "sinkhorn_stabilized", "ε scheduling": "sinkhorn_epsilon_scaling", "log": "sinkhorn_log"}
    return [Setting(f"POT {name}", partial(prepare_pot_sinkhorn, method, np.float64)) for name, method in methods.items()]


def list_ott_settings(problem: Problem, is_log_domain: bool, method: str) -> list[Setting]:
    settings = []
    for dtype in get_precisions(problem):
        name = ", ".join(filter(None, [f"OTT {'log' if is_log_domain else 'kernel'} {dtype.__name__}", method]))
        settings.append(Setting(name, partial(prepare_ott, is_log_domain, dtype, method)))
    return settings


def prepare_pot_estimates(lam: float, problem: Problem) -> Solver:
    """T, S and R as a script would get them from POT, with one cost matrix for each pair of samples."""

    def solve() -> Answer:
        richardson = 0.0
        for x, y, sign in ((problem.x, problem.y, 1), (problem.x, problem.x, -0.5), (problem.y, problem.y, -0.5)):
            cost = ot.dist(x.astype(np.float32), y.astype(np.float32))
            a, b = np.full(len(x), 1 / len(x), np.float32), np.full(len(y), 1 / len(y), np.float32)
            for epsilon, weight in ((2 * lam, 2), (2 * lam * 2**0.5, -1)):
                _, log = ot.sinkhorn(a, b, cost, epsilon, stopThr=get_pot_threshold(problem), log=True, warn=False)
                richardson += sign * weight * epsilon * float(a @ np.log(log["u"] / a) + b @ np.log(log["v"] / b))
        return Answer(np.empty(0), np.empty(0), richardson)

    return solve
