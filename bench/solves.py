"""The measurements that time one call of the Go API."""

import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from accuracy import compute_marginal_error
from peers import MAX_DENSE_PAIRS
from problems import HARD_LAWS, Case, Problem, create_problem
from programs import RELEASE, Solution, build_release, time_solve
from results import Row, Timing
from search import MIN_TIMEOUT, Search

PEER_TARGET = 3
REGRESSION_LIMIT = 1.1
HARD_DATA_LIMIT = 5
TARGET_MARGIN = 1.1  # a reference is stopped no earlier than at this multiple of the time that meets the target
# A peer may also take this multiple of our time, up to these seconds, so that most ratios are measured and not bounds.
PEER_TIMEOUT_RATIO, MAX_PEER_TIMEOUT = 30, 1.5
MIN_RELEASE_TIMEOUT = 2


def get_point(case: Case) -> tuple[str, int, int] | None:
    is_on_curve = not case.law and case.n == case.m
    return (case.describe_method(), case.dimension, case.n) if is_on_curve else None


def find_failure(problem: Problem, solution: Solution) -> str:
    if solution.timing.is_lower_bound or not problem.case.lam:
        return ""
    error = compute_marginal_error(problem, solution.f, solution.g)
    return f"our marginal error is {error:.2g}" if error > problem.case.tolerance else ""


def time_release(problem: Problem, ours: Solution, ratio: float) -> tuple[Timing, str]:
    """Time the release up to that multiple of our time. An exact value that differs is a failure."""
    release = time_solve(problem, build_release(), max(MIN_RELEASE_TIMEOUT, TARGET_MARGIN * ratio * ours.timing.seconds))
    is_comparable = problem.case.is_exact and not release.timing.is_lower_bound and not ours.timing.is_lower_bound
    differs = is_comparable and not math.isclose(ours.value, release.value, rel_tol=1e-9)
    return replace(release.timing, label=RELEASE), f"the value is {ours.value} here and {release.value} in {RELEASE}" if differs else ""


def compare_with_peers(
    case: Case, seed: int, target: float = PEER_TARGET, dense_target: float = 0, nystroem_target: float = 0
) -> Iterator[Row]:
    problem, name = create_problem(case, seed), case.get_name()
    solution = time_solve(problem)
    ours, failure = solution.timing, find_failure(problem, solution)
    target_seconds = TARGET_MARGIN * max(target, dense_target, nystroem_target) * ours.seconds
    search = Search(problem, max(MIN_TIMEOUT, target_seconds, min(PEER_TIMEOUT_RATIO * ours.seconds, MAX_PEER_TIMEOUT)), solution.value)
    if problem.pair_count > MAX_DENSE_PAIRS and not case.is_grid:  # Nyström's time then stops the others early
        search = Search(problem, PEER_TIMEOUT_RATIO * ours.seconds)
        nystroem = search.search_nystroem()
        search.search_dense()
    else:
        search.search_dense()
        if dense_target:
            yield Row("dense", name, ours, search.best, dense_target, failure)
            yield from compare_kernels(problem, search.best)
        nystroem = search.search_nystroem()
    yield Row("peers", name, ours, search.best, target, failure)
    if nystroem_target:
        yield Row(
            "nystroem",
            name,
            ours,
            nystroem or replace(search.best, label="not accurate in time", is_lower_bound=True),
            nystroem_target,
            failure,
        )
    release, release_failure = time_release(problem, solution, 1)
    yield Row("regression", name, ours, release, REGRESSION_LIMIT, release_failure)


def compare_kernels(problem: Problem, peer: Timing) -> Iterator[Row]:
    """Force our slower kernels on one problem. The peers keep the machine's widest vectors."""
    if (problem.case.dimension, problem.case.lam) == (5, 0.1):
        cpu = Path("/proc/cpuinfo")
        has_avx512 = cpu.exists() and "avx512vl" in cpu.read_text()
        for kernel, target in [("avx2", 10)] * has_avx512 + [("go", 0)]:
            yield Row("kernels", f"{problem.case.get_name()}, {kernel} kernel", time_solve(problem, Kernel=kernel).timing, peer, target)


def compare_with_release(case: Case, seed: int, target: float) -> Iterator[Row]:
    problem = create_problem(case, seed)
    solution = time_solve(problem)
    release, failure = time_release(problem, solution, target)
    yield Row("release", case.get_name(), solution.timing, release, target, failure, get_point(case))


def compare_with_limits(case: Case, seed: int, max_seconds: float, max_megabytes: float) -> Iterator[Row]:
    """Time a large solve, which is stopped at twice max_seconds. A limit of 0 is none."""
    problem, name = create_problem(case, seed), case.get_name()
    solution = time_solve(problem, timeout=2 * max_seconds) if max_seconds else time_solve(problem)
    if case.law == "photograph":
        counts = [len(np.unique(pixels @ [1 << 16, 1 << 8, 1])) for pixels in (problem.x, problem.y)]
        name += f"s of {counts[0]} and {counts[1]} colours"
    failure = f"it needs more than {max_megabytes:g} MB" if 0 < max_megabytes < solution.megabytes else find_failure(problem, solution)
    memory = f"{solution.megabytes:.0f} MB" if solution.megabytes else ""
    ours = replace(solution.timing, label=", ".join(filter(None, [solution.timing.label, memory])))
    limit = Timing(max_seconds, "the limit") if max_seconds else None
    yield Row("limits", name, ours, limit, 1 if limit else 0, failure, get_point(case))


def compare_hard_data(case: Case, seed: int) -> Iterator[Row]:
    uniform = replace(time_solve(create_problem(replace(case, law="uniform"), seed)).timing, label="uniform data")
    for law in HARD_LAWS:
        hard = replace(case, law=law)
        timeout = max(MIN_RELEASE_TIMEOUT, 4 * HARD_DATA_LIMIT * uniform.seconds)
        yield Row("hard", hard.get_name(), time_solve(create_problem(hard, seed), timeout=timeout).timing, uniform, HARD_DATA_LIMIT)


def compare_thread_counts(case: Case, seed: int) -> Iterator[Row]:
    problem = create_problem(case, seed)
    one, two = (time_solve(problem, Threads=count).timing for count in (1, 2))
    yield Row("kernels", case.get_name() + ", two threads", two, replace(one, label="one thread"), 1.8)


def measure_scaling(case: Case, seed: int, sizes: list[int], timeout: float) -> Iterator[Row]:
    """Time growing sizes, until one takes longer than the timeout or is predicted to by the last two."""
    times: list[float] = []
    for size in sizes:
        if len(times) >= 2 and times[-1] * times[-1] / times[-2] > timeout:
            return
        sized = replace(case, n=size, m=size)
        timing = time_solve(create_problem(sized, seed), timeout=timeout).timing
        if timing.is_lower_bound:
            return
        times.append(timing.seconds)
        yield Row("scaling", sized.get_name(), timing, point=get_point(sized))
