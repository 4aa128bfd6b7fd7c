"""The search for a peer's fastest setting that is as accurate as we must be."""

import os
from dataclasses import dataclass, field
from functools import partial

import peers
from accuracy import compute_marginal_error
from attempts import Attempt, run_attempt
from peers import Setting
from problems import Problem
from results import Timing

PEER_ERROR_RATIO = 3  # a peer's marginal error may be this multiple of the tolerance
EXACT_TOLERANCE = 1e-9
FEW_ITERATIONS = 15  # no acceleration can gain on a plain solve that ends within these
PRIMARY_ACCELERATION_COUNT = 2  # OTT's other parameters are tried only if one of its settings has ended in time
MIN_PILOT_PAIRS = 2e7  # from which the settings are ranked on a subsample
PILOT_SIZE = 1000
MIN_TIMEOUT = 0.5
ANCHOR_COUNTS = (50, 100, 200, 300, 400, 600, 1000)
MAX_NYSTROEM_ERROR = 0.03  # from 200 anchors on; the remaining steps do not gain three more digits
MAX_NYSTROEM_ENTRIES = 6e7  # of a factor; POT holds several, in float64


@dataclass
class Search:
    """The best time so far is the timeout of every further setting."""

    problem: Problem
    timeout: float
    exact_value: float = 0
    best: Timing = field(init=False)
    winners: list[Setting] = field(default_factory=list)  # the best setting, and its more precise variants
    last_error: float = 0

    def __post_init__(self) -> None:
        self.best = Timing(self.timeout, "none converges in time", is_lower_bound=True)

    def is_accurate(self, attempt: Attempt) -> bool:
        assert attempt.answer is not None
        if not self.problem.case.is_exact:
            self.last_error = compute_marginal_error(self.problem, attempt.answer.f, attempt.answer.g)
            return self.last_error <= PEER_ERROR_RATIO * self.problem.case.tolerance
        if abs(attempt.answer.value - self.exact_value) > EXACT_TOLERANCE * self.exact_value:
            raise RuntimeError(f"the exact value is {self.exact_value} here and {attempt.answer.value} in POT")
        return True

    def try_setting(self, setting: Setting) -> Attempt:
        # A first call touches fresh memory, which in a virtual machine can take longer than the solve.
        allowance = 0.1 + min(self.problem.pair_count / 4e7, 2.5)
        attempt = run_attempt(partial(setting.prepare, self.problem), self.best.seconds + allowance, self.is_accurate)
        if attempt.is_accepted and (attempt.seconds < self.best.seconds or self.best.is_lower_bound):
            self.best, self.winners = Timing(attempt.seconds, setting.name), [setting]
        return attempt

    def try_precisions(self, settings: list[Setting]) -> Attempt:
        """Try float32, then float64 if that was inaccurate or may have stalled above the tolerance."""
        for index, setting in enumerate(settings):
            attempt = self.try_setting(setting)
            if self.winners[:1] == [setting]:
                self.winners = settings[index:]
            may_have_stalled = "float32" not in self.best.label and self.problem.pair_count < MIN_PILOT_PAIRS
            if attempt.is_accepted or (attempt.answer is None and not may_have_stalled):
                break
        return attempt

    def search_pot(self) -> None:
        attempt = self.try_precisions(peers.list_pot_kernel_settings(self.problem))
        if not has_few_iterations(attempt):
            # If the kernel did not underflow, the stabilized and the log solver repeat its iterations at a higher cost.
            stabilized, scheduled, log_domain = peers.list_pot_stable_settings()
            for setting in [stabilized, scheduled, log_domain] if has_failed(attempt) else [scheduled]:
                self.try_setting(setting)

    def search_ott(self) -> None:
        attempt = self.try_ott(False, "")
        if has_few_iterations(attempt):
            return
        has_underflowed, is_competitive = has_failed(attempt), attempt.is_accepted
        for index, method in enumerate(peers.OTT_ACCELERATIONS):
            if index >= PRIMARY_ACCELERATION_COUNT and not is_competitive:
                break
            attempt = self.try_ott(has_underflowed, method)
            if has_failed(attempt) and not has_underflowed:
                attempt = self.try_ott(True, method)
            is_competitive = is_competitive or attempt.is_accepted
        self.try_ott(True, peers.OTT_SCHEDULE)
        if has_underflowed:
            self.try_ott(True, "")

    def try_ott(self, is_log_domain: bool, method: str) -> Attempt:
        return self.try_precisions(peers.list_ott_settings(self.problem, is_log_domain, method))

    def search_with_pilot(self) -> None:
        """Rank each library's settings on a subsample, whose iteration counts are about the same, and time the winners."""
        pilot = self.problem.take_subsample(PILOT_SIZE)
        timeout = max(MIN_TIMEOUT, 4 * self.timeout * pilot.pair_count / self.problem.pair_count)
        defaults = (peers.list_pot_kernel_settings(self.problem), peers.list_ott_settings(self.problem, False, ""))
        for search_library, default in zip((Search.search_pot, Search.search_ott), defaults, strict=True):
            pilot_search = Search(pilot, timeout)
            search_library(pilot_search)
            self.try_precisions(pilot_search.winners or default)

    def search_dense(self) -> None:
        """Search the settings that use every pair."""
        if self.problem.case.is_exact:
            for thread_count in sorted({1, os.cpu_count() or 1}):
                self.try_setting(Setting(f"POT emd, numThreads = {thread_count}", partial(peers.prepare_pot_exact, thread_count)))
        elif self.problem.case.law == "grid":
            self.search_ott()
        elif self.problem.pair_count > peers.MAX_DENSE_PAIRS:
            self.try_ott(False, "")
            self.try_setting(Setting("POT isLazy", peers.prepare_pot_lazy))
        elif self.problem.pair_count >= MIN_PILOT_PAIRS:
            self.search_with_pilot()
        else:
            self.search_pot()
            self.search_ott()

    def search_nystroem(self) -> Timing | None:
        """Add anchors until the answer is accurate, too slow, or too far from accurate for the remaining steps."""
        size = max(len(self.problem.a), len(self.problem.b))
        counts = [count for count in ANCHOR_COUNTS if count <= size and count * size <= MAX_NYSTROEM_ENTRIES]
        if self.problem.case.is_exact or self.problem.case.is_grid:
            return None
        for count in counts:
            name = f"POT Nyström, {count} anchors"
            attempt = self.try_setting(Setting(name, partial(peers.prepare_pot_nystroem, count)))
            if attempt.is_accepted:
                return Timing(attempt.seconds, name)
            if attempt.answer is None or (count >= 200 and self.last_error > MAX_NYSTROEM_ERROR):
                break
        return None


def has_few_iterations(attempt: Attempt) -> bool:
    return attempt.is_accepted and attempt.answer is not None and attempt.answer.iteration_count <= FEW_ITERATIONS


def has_failed(attempt: Attempt) -> bool:
    """Whether the solve ended in time with an inaccurate answer."""
    return attempt.answer is not None and not attempt.is_accepted
