"""The generated parts of docs/performance.md. Each stands between two comments that name it."""

import re
import statistics
from pathlib import Path

from results import COST_SECTIONS, Row, Run, Timing

HEADER = "| Problem | w2lab (s) | Geometry | Reference (s) | Reference | Ratio | Target |\n|---|--:|---|--:|---|--:|--:|"
SECTIONS = ("dense", "nystroem", "peers", "release", "limits", "hard", "kernels")


def format_seconds(timing: Timing) -> str:
    return f"{'> ' if timing.is_lower_bound else ''}{timing.seconds:.{3 if timing.seconds < 999 else 4}g}"


def format_ratio(row: Row) -> str:
    assert row.reference is not None
    numerator, denominator = (row.ours, row.reference) if row.section in COST_SECTIONS else (row.reference, row.ours)
    if numerator.is_lower_bound and denominator.is_lower_bound:
        return "unknown"
    ratio, bound = row.compute_ratio(), "> " if numerator.is_lower_bound else "< " if denominator.is_lower_bound else ""
    return f"{bound}{ratio:.{2 if ratio < 2 else 1}f}×"


def format_row(row: Row) -> str:
    target = f"{'≤ ' if row.section in COST_SECTIONS else ''}{row.target:g}×" if row.target else ""
    if row.is_missed():
        target += " **missed**" + (f": {row.failure}" if row.failure else "")
    reference = [format_seconds(row.reference), row.reference.label, format_ratio(row)] if row.reference else [""] * 3
    cells = [row.name, format_seconds(row.ours) if row.ours.seconds else "", row.ours.label, *reference, target.strip()]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def format_table(rows: list[Row]) -> str:
    return "\n".join([HEADER, *map(format_row, rows)]) if rows else "None."


def summarize_ratios(rows: list[Row]) -> str:
    if not rows:
        return "Not measured."
    rows = sorted(rows, key=Row.compute_ratio)
    mean = statistics.geometric_mean(row.compute_ratio() for row in rows)
    return (
        f"The {len(rows)} ratios range from {format_ratio(rows[0])} to {format_ratio(rows[-1])}, and their geometric mean"
        f" is {mean:.3g}×, with each bound taken as a value. {sum(not row.is_missed() for row in rows)} meet their target."
    )


def format_parts(run: Run, task_names: list[str]) -> dict[str, str]:
    parts = {section: format_table(run.list_rows(section)) if run.list_rows(section) else "Not measured." for section in SECTIONS}
    for section in ("dense", "peers"):
        if run.list_rows(section):
            parts[section] += "\n\n" + summarize_ratios(run.list_rows(section))
    parts["regression"] = summarize_ratios(run.list_rows("regression"))
    parts["missed"] = format_table([row for row in run.list_rows() if row.is_missed()])
    features = [f"| {row.name} | {format_seconds(row.ours)} |" for row in run.list_rows("features")]
    parts["features"] = "\n".join(["| Command | Time (s) |\n|---|--:|", *features]) if features else "Not measured."
    parts["machine"] = f"{run.description} Seed {run.seed}."
    if missing := [name for name in task_names if name not in run.rows]:
        parts["machine"] += "\n\nNot measured in this run: " + "; ".join(missing) + "."
    return parts


def write_parts(path: Path, parts: dict[str, str]) -> None:
    text = path.read_text(encoding="utf-8")
    for name, content in parts.items():
        match = re.search(f"<!-- {name} -->(.*)<!-- /{name} -->", text, re.DOTALL)
        if match is None:
            raise SystemExit(f"{path} has no part between <!-- {name} --> and <!-- /{name} -->")
        text = f"{text[: match.start(1)]}\n{content}\n{text[match.end(1) :]}"
    path.write_text(text, encoding="utf-8")
