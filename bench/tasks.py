"""The list of measurements, in order of importance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import commands
import solves
from problems import Case, create_generator
from results import Row

EXACT, DIVERGENCE = ("plugin",), ("S",)
SCALING_SIZES = [1000, 3000, 10_000, 30_000, 100_000, 300_000, 1_000_000]
SCALING_DIMENSIONS = (2, 3, 5, 10)
MIN_DIVIDED_SIZE = 10


@dataclass(frozen=True)
class Task:
    name: str
    measure: Callable[[], Iterator[Row]]
    is_quick: bool = False


@dataclass(frozen=True)
class Catalogue:
    seed: int
    divisor: int  # of all sizes
    realization_count: int  # of figure2; figure6 gets four times as many
    scaling_timeout: float

    def divide_size(self, size: int) -> int:
        return max(size // self.divisor, min(size, MIN_DIVIDED_SIZE))

    def create_task(self, group: str, measure: Callable[..., Iterator[Row]], case: Case, is_quick: bool = False, **options: Any) -> Task:
        case = replace(case, n=self.divide_size(case.n), m=self.divide_size(case.m))
        return Task(f"{group}: {case.get_name()}", partial(measure, case, self.seed, **options), is_quick)

    def create_peer_task(self, case: Case, is_quick: bool = False, **targets: float) -> Task:
        return self.create_task("peers", solves.compare_with_peers, case, is_quick, **targets)

    def list_headline_tasks(self) -> Iterator[Task]:
        for dimension in (5, 10):
            for lam in (1, 0.1, 0.01):
                nystroem_target = 3 if (dimension, lam) == (5, 1) else 0
                yield self.create_peer_task(
                    Case(10_000, 10_000, dimension, lam), lam > 0.01, dense_target=20, nystroem_target=nystroem_target
                )
        yield self.create_peer_task(Case(100_000, 100_000, 5, 1), nystroem_target=5)
        yield self.create_peer_task(Case(10_000, 10_000, 5, estimators=EXACT), target=25)
        yield self.create_peer_task(Case(128, 128, 2, 1e-3, "grid"), True)

    def list_target_tasks(self) -> Iterator[Task]:
        compare_release = partial(self.create_task, "release", solves.compare_with_release)
        compare_limits = partial(self.create_task, "limits", solves.compare_with_limits)
        for estimators in (DIVERGENCE, EXACT):
            yield self.create_task("hard", solves.compare_hard_data, Case(2500, 2500, 4, estimators=estimators), True)
        yield compare_release(Case(60_000, 60_000, 1, estimators=("S", "R")), target=50)
        yield compare_release(Case(100_000, 100_000, 3, estimators=DIVERGENCE), target=15)
        yield compare_release(Case(100_000, 100_000, 3, estimators=EXACT), target=8)
        yield Task("release: figure2", partial(commands.compare_figure2, self.realization_count, self.divisor))
        yield compare_limits(Case(700_000, 700_000, 3, 0, "photograph", DIVERGENCE), max_seconds=60, max_megabytes=0)
        yield compare_limits(Case(100_000, 100_000, 10, 1), max_seconds=0, max_megabytes=300)

    def list_longest_tasks(self) -> Iterator[Task]:
        million = Case(1_000_000, 1_000_000, 3, estimators=EXACT)
        yield self.create_task("limits", solves.compare_with_limits, million, max_seconds=300, max_megabytes=2000)
        yield self.create_task("release", solves.compare_with_release, Case(100_000, 100_000, 5, estimators=EXACT), target=3)
        yield self.create_peer_task(Case(10_000, 10_000, 5, 0, "uneven weights", EXACT), target=10)

    def list_variety_tasks(self) -> Iterator[Task]:
        """Each seed has other sizes, so that nothing can be tuned to them. A λ of 0 stands for exact transport here."""
        rng = create_generator(self.seed, "sizes")

        def create_case(n: int, m: int, dimension: int, lam: float, law: str = "") -> Case:
            factor = 1 if n == 10 else rng.uniform(0.8, 1.25)
            return Case(int(n * factor), int(m * factor), dimension, lam, law, ("T",) if lam else EXACT)

        for n, dimension, lams in [
            (10, 2, (1, 0.01, 0)),
            (100, 5, (0.1, 0.001, 0)),
            (1000, 1, (0.01,)),
            (1000, 2, (0,)),
            (1000, 3, (10, 0.001)),
            (3000, 23, (0.1,)),
            (3000, 32, (0.1,)),
            (3000, 128, (1, 0.01, 0)),
        ]:
            for lam in lams:
                yield self.create_peer_task(create_case(n, n, dimension, lam), n <= 100 or dimension in (2, 23))
        for law in ("uneven weights", "heavy tails", "clusters", "ties"):
            for lam in (0.03, 0):
                yield self.create_peer_task(create_case(3000, 2000, 4, lam, law))
        yield self.create_peer_task(replace(create_case(3000, 3000, 5, 0.05), tolerance=1e-9))
        yield self.create_peer_task(create_case(100_000, 100, 3, 0.1))
        yield self.create_peer_task(Case(10_000, 10_000, 2, 0.03))
        for node_count, lam in [(256, 1e-3), (256, 1e-4), (2048, 1e-3)]:
            yield self.create_peer_task(Case(node_count, node_count, 1, lam, "circle"))

    def list_command_tasks(self) -> Iterator[Task]:
        for n in (1000, 10_000):
            yield self.create_task("estimate", commands.compare_estimate, Case(n, n, 5, 0.1), n == 1000)
        yield Task("peers: figure6", partial(commands.compare_figure6, self.seed, min(30, 4 * self.realization_count), self.divisor))
        yield self.create_task("threads", solves.compare_thread_counts, Case(20_000, 20_000, 10, 0.1), True)
        for factor in (1, 10):
            size, realization_count = max(100, 2000 * factor // self.divisor), 30 * factor
            yield Task(f"features: estimate, {factor}×", partial(commands.measure_estimate_features, size, self.seed), factor == 1)
            yield Task(f"features: specs, {factor}×", partial(commands.measure_spec_features, size, self.seed), factor == 1)
            yield Task(f"features: tables, {factor}×", partial(commands.measure_table_features, realization_count), factor == 1)

    def list_scaling_tasks(self) -> Iterator[Task]:
        sizes = [self.divide_size(size) for size in SCALING_SIZES]
        for lam, estimators in ((0, DIVERGENCE), (0, EXACT), (1, ("T",))):
            for dimension in SCALING_DIMENSIONS:
                case = Case(0, 0, dimension, lam, estimators=estimators)
                measure = partial(solves.measure_scaling, case, self.seed, sizes, self.scaling_timeout)
                yield Task(f"scaling: d = {dimension}, {case.describe_method()}", measure)

    def list_tasks(self) -> list[Task]:
        return [
            *self.list_headline_tasks(),
            *self.list_target_tasks(),
            *self.list_variety_tasks(),
            *self.list_scaling_tasks(),
            *self.list_command_tasks(),
            *self.list_longest_tasks(),
        ]
