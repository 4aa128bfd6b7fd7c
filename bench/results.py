"""The measured rows, and the file that stores them as they end."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

# In these sections the ratio is our time over the reference's, and the target is an upper limit.
COST_SECTIONS = ("limits", "hard", "regression")


@dataclass(frozen=True)
class Timing:
    seconds: float
    label: str = ""
    is_lower_bound: bool = False  # the call was stopped at this time


@dataclass(frozen=True)
class Row:
    """One line of a section's table."""

    section: str
    name: str
    ours: Timing
    reference: Timing | None = None
    target: float = 0
    failure: str = ""  # why the row is missed whatever its ratio
    point: tuple[str, int, int] | None = None  # the method, d and n of a point of the scaling plot

    def compute_ratio(self) -> float:
        assert self.reference is not None
        speedup = self.reference.seconds / self.ours.seconds
        return 1 / speedup if self.section in COST_SECTIONS else speedup

    def is_missed(self) -> bool:
        if self.failure or not self.target:
            return bool(self.failure)
        if self.section in COST_SECTIONS:
            return self.ours.is_lower_bound or self.compute_ratio() > self.target
        return self.ours.is_lower_bound or self.compute_ratio() < self.target


def decode_row(fields: dict[str, Any]) -> Row:
    timings: dict[str, Any] = {key: fields[key] and Timing(**fields[key]) for key in ("ours", "reference")}
    return Row(**(fields | timings))


@dataclass
class Run:
    seed: int
    description: str  # of the machine and the versions
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by task

    def save(self, path: Path) -> None:
        temporary = path.with_suffix(".tmp")
        temporary.write_text(json.dumps(asdict(self), ensure_ascii=False, indent=1), encoding="utf-8")
        temporary.replace(path)

    def list_rows(self, section: str = "") -> list[Row]:
        return [row for rows in self.rows.values() for row in rows if section in ("", row.section)]


def load_run(path: Path) -> Run:
    fields = json.loads(path.read_text(encoding="utf-8"))
    return Run(fields["seed"], fields["description"], {task: [decode_row(row) for row in rows] for task, rows in fields["rows"].items()})
