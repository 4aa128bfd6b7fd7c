"""Build and time our own programs: those of the working tree, and those of the released commit."""

import json
import shutil
import subprocess
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from attempts import REPEAT_SECONDS
from problems import Array, Problem
from results import Timing

ROOT = Path(__file__).resolve().parent.parent
RELEASE = "c6b6210"
DEFAULT_TIMEOUT = 600


@cache
def build_release() -> Path:
    """Return a tree with the released commit's source, and its programs in bin/."""
    tree = ROOT / ".tools" / RELEASE
    tree.mkdir(parents=True, exist_ok=True)
    archive = run_process(["git", "-C", ROOT, "archive", RELEASE, ":!results", ":!figures"])
    run_process(["tar", "-x", "-C", tree], input=archive)
    shutil.copy(ROOT / "bench/timer/main.go", tree / "bench/timer")
    run_process(["go", "build", "-buildvcs=false", "-o", "bin/", "./cmd/w2lab", "./bench/timer"], cwd=tree)
    return tree


def run_process(command: list[str | Path], **options: Any) -> bytes:
    process = subprocess.run(command, capture_output=True, **options)
    if process.returncode:
        last_line = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"{Path(command[0]).name} exited with status {process.returncode}: {last_line}")
    return bytes(process.stdout)


@dataclass(frozen=True)
class Solution:
    timing: Timing
    value: float
    megabytes: float
    f: Array
    g: Array


def time_solve(problem: Problem, tree: Path = ROOT, timeout: float = DEFAULT_TIMEOUT, **settings: Any) -> Solution:
    """Time one call of the Go API. The timing's label is the geometry."""
    case = problem.case
    request = {
        "Sizes": [len(problem.a), len(problem.b)],
        "Dimension": case.dimension,
        "Shape": [case.n] * case.dimension if case.is_grid else None,
        "Periodic": case.law == "circle",
        "Estimators": case.estimators,
        "Settings": {"Lambda": case.lam, "Tolerance": case.tolerance} | settings,
        "RepeatSeconds": REPEAT_SECONDS,
        "TimeoutSeconds": timeout,
    }
    arrays = [values.astype("<f8").tobytes() for values in (problem.x, problem.a, problem.y, problem.b)]
    line, _, data = run_process([tree / "bin/timer"], input=b"".join([json.dumps(request).encode(), b"\n", *arrays])).partition(b"\n")
    response = json.loads(line)
    f, g = np.split(np.frombuffer(data, "<f8"), [len(problem.a)])
    return Solution(
        Timing(response["seconds"], response["geometry"], response["timed_out"]), response["value"], response["megabytes"], f, g
    )


def time_command(arguments: list[str | Path], directory: Path, tree: Path = ROOT, timeout: float = DEFAULT_TIMEOUT) -> Timing:
    """Time one w2lab command, with its start and its files."""
    start = time.perf_counter()
    try:
        run_process([tree / "bin/w2lab", *arguments], cwd=directory, timeout=timeout)
    except subprocess.TimeoutExpired:
        return Timing(timeout, is_lower_bound=True)
    return Timing(time.perf_counter() - start)
