"""The two plots of docs/performance.md."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from results import Row
from tasks import SCALING_DIMENSIONS

MET_COLOUR, MISSED_COLOUR = "#1f5fb4", "#c8282d"
CURVE_COLOURS = ("#1f5fb4", "#c8282d", "#c98a00", "#222222")
FITTED_POINT_COUNT = 3  # the largest sizes of a curve

Curves = dict[str, dict[int, dict[int, float]]]  # seconds by method, d and n


def plot_ratios(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(9, 0.22 * len(rows) + 0.9), layout="constrained")
    axes, indices = figure.subplots(), range(len(rows))
    ratios = [row.compute_ratio() for row in rows]
    axes.barh(indices, np.subtract(ratios, 1), left=1, color=[MISSED_COLOUR if row.is_missed() else MET_COLOUR for row in rows])
    axes.plot([row.target for row in rows], indices, "k|", label="target")
    bounds = [index for index, row in enumerate(rows) if row.reference and row.reference.is_lower_bound]
    axes.plot([1.1 * ratios[index] for index in bounds], bounds, "k>", markersize=4, label="lower bound")
    axes.set_yticks(indices, [row.name.replace("`", "") for row in rows], fontsize=8)
    axes.set(xscale="log", xlabel="time of the fastest peer / time of w2lab", ylim=(len(rows) - 0.5, -0.5))
    axes.axvline(1, color="grey", linewidth=0.8)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def collect_curves(rows: list[Row]) -> Curves:
    """The scaling rows define the methods. Large solves of other sections extend their curves."""
    curves: Curves = {row.point[0]: {} for row in rows if row.point and row.section == "scaling"}
    for row in rows:
        if row.point and row.point[0] in curves and row.point[1] in SCALING_DIMENSIONS and not row.ours.is_lower_bound:
            method, dimension, size = row.point
            curves[method].setdefault(dimension, {})[size] = row.ours.seconds
    return {
        method: {d: dict(sorted(curve.items())) for d, curve in sorted(by_dimension.items())} for method, by_dimension in curves.items()
    }


def fit_exponent(curve: dict[int, float]) -> str:
    points = np.log(list(curve.items())[-FITTED_POINT_COUNT:])
    return f"{np.polyfit(points[:, 0], points[:, 1], 1)[0]:.2f}" if len(points) > 1 else "none"


def get_title(method: str) -> str:
    return f"T at {method}" if method.startswith("λ") else method


def format_curves(curves: Curves) -> str:
    lines = ["| Method | d | Exponent | Largest n | Its time (s) |\n|---|--:|--:|--:|--:|"]
    for method, by_dimension in curves.items():
        for dimension, curve in by_dimension.items():
            lines.append(f"| {get_title(method)} | {dimension} | {fit_exponent(curve)} | {max(curve)} | {curve[max(curve)]:.3g} |")
    return "\n".join(lines)


def plot_curves(curves: Curves, path: Path) -> None:
    figure = Figure(figsize=(3.7 * len(curves), 3.8), layout="constrained")
    panels = figure.subplots(1, len(curves), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (method, by_dimension) in zip(panels, curves.items(), strict=True):
        for dimension, curve in by_dimension.items():
            colour, label = CURVE_COLOURS[SCALING_DIMENSIONS.index(dimension)], f"d = {dimension}, exponent {fit_exponent(curve)}"
            axes.loglog(list(curve), list(curve.values()), "o-", color=colour, markersize=3.5, label=label)
        axes.set(title=get_title(method), xlabel="n")
        axes.grid(color="#e4e4e4")
        axes.legend(frameon=False, fontsize=8)
    panels[0].set_ylabel("seconds")
    figure.savefig(path, dpi=110)
