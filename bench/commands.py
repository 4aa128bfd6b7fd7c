"""The measurements that time whole w2lab commands, with their start and their files."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import peers
from attempts import run_attempt
from problems import Case, create_problem
from programs import RELEASE, ROOT, build_release, time_command
from results import Row, Timing
from solves import PEER_TARGET, REGRESSION_LIMIT, TARGET_MARGIN

FIGURE6_SIZES = (10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
FEATURE_TIMEOUT = 20
MAX_REPEATED_SECONDS = 0.5  # a shorter command is timed three times


@contextmanager
def create_directory() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def time_repeated(arguments: list[str | Path], directory: Path) -> Timing:
    timings = [time_command(arguments, directory, timeout=FEATURE_TIMEOUT)]
    if timings[0].seconds < MAX_REPEATED_SECONDS:
        timings += [time_command(arguments, directory) for _ in range(2)]
    return min(timings, key=lambda timing: timing.seconds)


def time_spec(text: str, tree: Path = ROOT, timeout: float = 3600) -> Timing:
    """Run a spec with an empty cache."""
    with create_directory() as directory:
        (directory / "spec.toml").write_text(text, encoding="utf-8")
        return time_command(["run", "spec.toml"], directory, tree, timeout)


def read_released_spec(name: str, realization_count: int, divisor: int) -> str:
    """Return a spec of the release with fewer realizations. With a divisor above 1 it has only small sizes and no panels."""
    text = (build_release() / f"configs/{name}.toml").read_text(encoding="utf-8").partition("[[claim]]")[0]
    if divisor > 1:
        text = re.sub(r"(?m)^n = .*", "n = [10, 100]", text.partition("[[panel]]")[0])
    return re.sub(r"(?m)^realizations = \d+", f"realizations = {realization_count}", text)


def compare_figure2(realization_count: int, divisor: int) -> Iterator[Row]:
    text, target = read_released_spec("figure2", realization_count, divisor), 3
    ours = time_spec(text)
    release = time_spec(text, build_release(), TARGET_MARGIN * target * ours.seconds)
    name = f"`make figure2`, the sweeps of {RELEASE}, {realization_count} of 30 realizations"
    yield Row("release", name, ours, replace(release, label=RELEASE), target)


def compare_figure6(seed: int, realization_count: int, divisor: int) -> Iterator[Row]:
    text, target = read_released_spec("figure6", realization_count, divisor), 30
    ours, name = time_spec(text), f"`make figure6`, {realization_count} of 30 realizations"
    yield Row("regression", name, ours, replace(time_spec(text, build_release()), label=RELEASE), REGRESSION_LIMIT)
    problems = [create_problem(Case(n, n, 10), seed) for n in (FIGURE6_SIZES if divisor == 1 else (10, 100))]

    def solve_realization() -> peers.Answer:
        for problem in problems:
            peers.prepare_pot_estimates(1, problem)()
            answer = peers.prepare_pot_exact(1, problem)()
        return answer

    attempt = run_attempt(lambda: solve_realization, TARGET_MARGIN * target * ours.seconds / realization_count, lambda _: True)
    peer = Timing(realization_count * attempt.seconds, f"POT, {realization_count} × one realization", attempt.answer is None)
    yield Row("peers", name, ours, peer, target)


def compare_estimate(case: Case, seed: int) -> Iterator[Row]:
    """S and R from two CSV files, against a POT script without its imports."""
    problem = create_problem(case, seed)
    with create_directory() as directory:
        for name, points in (("x.csv", problem.x), ("y.csv", problem.y)):
            np.savetxt(directory / name, points, delimiter=",")

        def run_script() -> peers.Answer:
            x, y = (np.loadtxt(directory / name, delimiter=",") for name in ("x.csv", "y.csv"))
            return peers.prepare_pot_estimates(case.lam, replace(problem, x=x, y=y))()

        arguments: list[str | Path] = ["estimate", "x.csv", "y.csv", "--estimator", "S,R", "--lambda", str(case.lam)]
        ours, name = time_repeated(arguments, directory), f"`w2lab estimate`, S and R, two CSV files, {case.get_name()}"
        attempt = run_attempt(lambda: run_script, max(1, 10 * ours.seconds), lambda _: True)
        yield Row("peers", name, ours, Timing(attempt.seconds, "POT float32", attempt.answer is None), PEER_TARGET)


def write_samples(directory: Path, size: int, seed: int) -> None:
    """Write two samples in d = 5, a table of six groups, and two long files of few distinct rows."""
    problem, header = create_problem(Case(size, size, 5), seed), "a,b,c,d,e"
    save_csv = partial(np.savetxt, fmt="%.8g", delimiter=",", comments="")
    save_csv(directory / "x.csv", problem.x, header=header)
    save_csv(directory / "y.csv", problem.y, header=header)
    groups = np.column_stack([np.vstack([problem.x, problem.y]), np.arange(2 * size) * 3 // size])
    save_csv(directory / "groups.csv", groups, header=header + ",group")
    lines = (directory / "x.csv").read_text().splitlines(keepends=True)
    (directory / "long.csv").write_text(lines[0] + "".join(lines[1:11]) * (5 * size))
    np.save(directory / "long.npy", np.tile(problem.x[:10], (5 * size, 1)))


def measure_estimate_features(size: int, seed: int) -> Iterator[Row]:
    pair = ["x.csv", "y.csv"]
    reading = ["--estimator", "T", "--lambda", "1"]
    features: dict[str, list[str]] = {
        f"reading two CSV files of {50 * size} rows": ["long.csv", "long.csv", *reading],
        f"reading two .npy files of {50 * size} rows": ["long.npy", "long.npy", *reading],
        f"`estimate`, n = {size}": pair,
        f"`estimate --estimator calibrated`, n = {size}": [*pair, "--estimator", "calibrated"],
        f"`estimate --save`, n = {size}": [*pair, "--save", "saved"],
        f"`estimate --permutations 99`, n = {size}": [*pair, "--permutations", "99"],
        f"`estimate --by`, six groups, {2 * size} rows": ["groups.csv", "--by", "group"],
    }
    with create_directory() as directory:
        write_samples(directory, size, seed)
        for name, arguments in features.items():
            yield Row("features", name, time_repeated(["estimate", *arguments], directory))


def measure_spec_features(size: int, seed: int) -> Iterator[Row]:
    sweep = '[[sweep]]\nn = [{n}]\nlambda = 0.1\nestimators = ["{estimator}"]\n[[panel]]\ny = "estimate"\n'
    node_count, seed_count, trial_count = size // 2, max(2, size // 200), max(2, size // 20)
    torus = 'kind = "torus"\n[measures]\nmu = "2 + cos(2*pi*x)"\nnu = "exp(sin(4*pi*x))"\n'
    outside = '[[estimator]]\nname = "sharp"\ncommand = ["python3", "sharp.py"]\nuses_lambda = true\n'
    specs = {
        f'`kind = "data"`, 10 realizations of n = {size // 4}': 'kind = "data"\nrealizations = 10\n[measures]\nx = "x.csv"\ny = "y.csv"\n'
        + sweep.format(n=size // 4, estimator="S"),
        f"formula densities, {node_count} nodes": f'{torus}[[sweep]]\nm = [16, {node_count}]\nestimators = ["S"]\n',
        f"a list of {seed_count} seeds, 10 realizations of n = 500": f"seed = {list(range(seed_count))}\nrealizations = 10\n"
        + "[measures]\ndimension = 5\n"
        + sweep.format(n=500, estimator="S")
        + "where = { seed = 0 }\n",
        f"an outside estimator in Python, {trial_count} trials of n = 50": f"realizations = {trial_count}\n{outside}"
        + "[measures]\ndimension = 5\n"
        + sweep.format(n=50, estimator="sharp"),
    }
    with create_directory() as directory:
        write_samples(directory, size, seed)
        shutil.copy(ROOT / "examples/sharp.py", directory)
        for index, (name, text) in enumerate(specs.items()):
            (directory / f"spec{index}.toml").write_text(text)
            yield Row(
                "features",
                f"`run`, {name}",
                time_command(["run", f"spec{index}.toml", "--allow-commands"], directory, timeout=FEATURE_TIMEOUT),
            )


def measure_table_features(realization_count: int) -> Iterator[Row]:
    """Time the commands that need only stored tables."""
    sweep = '[[sweep]]\nn = [4, 5, 6, 7, 8, 10, 12, 14, 16, 20]\nlambda = 1\nestimators = ["T", "S", "R", "plugin"]\n'
    claim = '[[claim]]\nestimator = "plugin"\nexponent = -0.1\n'
    with create_directory() as directory:
        (directory / "spec.toml").write_text(f"realizations = {realization_count}\n[measures]\ndimension = 2\n{sweep}{claim}")
        time_command(["run", "spec.toml"], directory)
        for command in ("check", "plot", "table", "report"):
            yield Row("features", f"`{command}`, {40 * realization_count} trial rows", time_repeated([command, "spec.toml"], directory))
