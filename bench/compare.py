"""Time w2lab beside POT, OTT and its own release, on the same data and at the same accuracy. Run it with `make bench`."""

import argparse
import os
import platform
import re
import secrets
import sys
import time
from importlib.metadata import version
from pathlib import Path

import page
import plots
from programs import ROOT
from results import Row, Run, Timing, load_run
from tasks import Catalogue, Task


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=...", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="measure a subset that takes under five minutes")
    parser.add_argument("--only", default="", metavar="REGEX", help="measure the tasks whose names match, and keep the other stored rows")
    parser.add_argument("--resume", action="store_true", help="measure only the tasks that have no stored rows")
    parser.add_argument("--list", action="store_true", help="print the names of the tasks, and measure nothing")
    parser.add_argument("--write", action="store_true", help="write the stored rows into docs/performance.md, and measure nothing")
    parser.add_argument("--seed", type=int, help="default: a new one, or the stored one with --only and --resume")
    parser.add_argument("--realizations", type=int, default=1, metavar="N", help="of figure2's 30; figure6 gets four times as many")
    parser.add_argument("--scaling-timeout", type=float, default=5, metavar="SECONDS", help="for each point of the scaling plot")
    parser.add_argument("--divide", type=int, default=1, metavar="N", help="divide all sizes by N, to test the benchmark itself")
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", metavar="DIR", help="the directory of performance.md")
    options = parser.parse_args()
    if min(options.divide, options.realizations) < 1:
        parser.error("--divide and --realizations must be at least 1")
    return options


def describe_machine() -> str:
    cpu_path = Path("/proc/cpuinfo")
    cpu = cpu_path.read_text() if cpu_path.exists() else ""
    model = re.search(r"model name\s*: (.*)", cpu)
    vectors = "AVX-512" if "avx512vl" in cpu else "AVX2" if "avx2" in cpu else platform.machine()
    versions = f"POT {version('pot')}, OTT {version('ott-jax')} and JAX {version('jax')}"
    return f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.processor()} ({vectors}), with {versions}."


def open_run(options: argparse.Namespace, path: Path) -> Run:
    if path.exists() and (options.only or options.resume or options.write or options.list):
        run = load_run(path)
        if options.seed not in (None, run.seed):
            raise SystemExit(f"{path} has the rows of seed {run.seed}; delete it to measure some tasks with seed {options.seed}")
        return run
    if options.write:
        raise SystemExit(f"{path} does not exist; run make bench first")
    return Run(secrets.randbelow(10**6) if options.seed is None else options.seed, describe_machine())


def measure_task(task: Task) -> list[Row]:
    """Print each row as it ends. An error becomes a missed row, so that it stops no other task."""
    rows, start = [], time.perf_counter()
    try:
        for row in task.measure():
            print(page.format_row(row), flush=True)
            rows.append(row)
    except RuntimeError as error:
        rows.append(Row("errors", task.name, Timing(0), failure=str(error)))
        print(page.format_row(rows[-1]), flush=True)
    print(f"  ({task.name}: {time.perf_counter() - start:.0f} s)", file=sys.stderr, flush=True)
    return rows


def write_docs(run: Run, tasks: list[Task], directory: Path) -> None:
    names = [task.name for task in tasks]
    run.rows = {name: run.rows[name] for name in names if name in run.rows}
    curves = plots.collect_curves(run.list_rows())
    page.write_parts(directory / "performance.md", page.format_parts(run, names) | {"scaling": plots.format_curves(curves)})
    if rows := run.list_rows("peers"):
        plots.plot_ratios(rows, directory / "performance.png")
    if curves:
        plots.plot_curves(curves, directory / "performance-scaling.png")


def main() -> None:
    options = parse_options()
    suffix = ("-quick" if options.quick else "") + (f"-divided-{options.divide}" if options.divide > 1 else "")
    path = ROOT / f".tools/bench{suffix}.json"
    run = open_run(options, path)
    tasks = Catalogue(run.seed, options.divide, options.realizations, options.scaling_timeout).list_tasks()
    tasks = [task for task in tasks if task.is_quick or not options.quick]
    if options.write:
        return write_docs(run, tasks, options.docs)
    tasks = [task for task in tasks if re.search(options.only, task.name)]
    if not tasks:
        raise SystemExit(f"no task matches {options.only!r}; --list prints their names")
    if options.list:
        return print("\n".join(task.name for task in tasks))
    print(f"{run.description} Seed {run.seed}.\n\n{page.HEADER}")
    for task in tasks:
        if not (options.resume and task.name in run.rows):
            run.rows[task.name] = measure_task(task)
            run.save(path)
    if any(row.section == "errors" for task in tasks for row in run.rows[task.name]):
        raise SystemExit("some tasks failed; their rows give the errors")


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        raise SystemExit("interrupted; the finished tasks are stored, and --resume continues") from None
