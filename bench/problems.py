"""The inputs of the benchmark. Each depends only on the seed and on its own shape."""

import zlib
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
DEFAULT_TOLERANCE = 1e-5
HARD_LAWS = ("Cauchy tails", "sentinels", "far clusters", "mixed units", "near-ties")


@dataclass(frozen=True)
class Case:
    """The description of a problem. A lam of 0 is the automatic λ, except for the plug-in."""

    n: int
    m: int
    dimension: int
    lam: float = 0
    law: str = ""
    estimators: tuple[str, ...] = ("T",)
    tolerance: float = DEFAULT_TOLERANCE

    @property
    def is_exact(self) -> bool:
        return self.estimators == ("plugin",)

    @property
    def is_grid(self) -> bool:
        return self.law in ("circle", "grid")

    def describe_method(self) -> str:
        if self.is_exact:
            return "exact"
        return f"λ = {self.lam:g}" if self.lam else " and ".join(self.estimators) + " at the automatic λ"

    def get_name(self) -> str:
        if self.is_grid:
            return f"{self.law}, {' × '.join([str(self.n)] * self.dimension)} nodes, {self.describe_method()}"
        size = f"n = {self.n}" if self.n == self.m else f"{self.n} × {self.m}"
        tolerance = "" if self.tolerance == DEFAULT_TOLERANCE else f"tolerance {self.tolerance:g}"
        return ", ".join(filter(None, [size, f"d = {self.dimension}", self.describe_method(), self.law, tolerance]))


@dataclass(frozen=True)
class Problem:
    """The points x and y with the weights a and b. On a grid the points are its nodes."""

    case: Case
    x: Array
    y: Array
    a: Array
    b: Array

    @property
    def epsilon(self) -> float:
        return 2 * self.case.lam

    @property
    def pair_count(self) -> int:
        return len(self.a) * len(self.b)

    def compute_cost(self, x: Array, y: Array) -> Array:
        if self.case.law == "circle":
            gap = np.abs(x - y.T)
            return np.asarray(np.minimum(gap, 1 - gap) ** 2)
        cost: Array = (-2 * x) @ y.T
        cost += (x**2).sum(1)[:, None]
        cost += (y**2).sum(1)
        return cost

    def take_subsample(self, size: int) -> "Problem":
        a, b = self.a[:size], self.b[:size]
        return replace(self, x=self.x[:size], y=self.y[:size], a=a / a.sum(), b=b / b.sum())


def create_generator(seed: int, label: str) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(label.encode())])


def draw_arctan(rng: np.random.Generator, n: int, dimension: int) -> Array:
    """The paper's law, with a random covariance of trace one."""
    factor = rng.normal(size=(dimension, 3 * dimension))
    z = rng.normal(size=(n, dimension))
    radius = np.abs(np.arctan(rng.normal(size=(n, 1)) / 2)) ** (1 / dimension)
    z *= radius * np.sqrt(dimension / np.mean(radius**2)) / np.linalg.norm(z, axis=1, keepdims=True)
    return np.asarray(z @ np.linalg.cholesky(factor @ factor.T / np.sum(factor * factor)).T)


def draw_colours(rng: np.random.Generator, n: int) -> Array:
    """8-bit pixels: surfaces of different hues under varying light, with sensor noise."""
    surface_count = 8
    hues = rng.uniform(90, 200, size=(surface_count, 1)) + rng.normal(scale=28, size=(surface_count, 3))
    surface = rng.choice(surface_count, size=n, p=rng.dirichlet([1] * surface_count))
    pixels = hues[surface] * rng.normal(0.9, 0.2, size=(n, 1)) + rng.normal(scale=1.9, size=(n, 3))
    return np.asarray(np.clip(np.round(pixels), 0, 255))


def draw_points(rng: np.random.Generator, n: int, dimension: int, law: str) -> Array:
    if law == "photograph":
        return draw_colours(rng, n)
    x = rng.random((n, dimension)) if law in ("uniform", *HARD_LAWS) else draw_arctan(rng, n, dimension)
    match law:
        case "heavy tails":
            x /= np.sqrt(rng.chisquare(3, size=(n, 1)))
        case "clusters":
            x = x / 5 + np.eye(dimension)[rng.choice(3, size=n, p=rng.dirichlet([20] * 3))]
        case "ties":
            x = np.round(4 * x) / 4
        case "Cauchy tails":
            x = rng.standard_cauchy(size=x.shape)
        case "sentinels":
            x[rng.random(x.shape) < 0.01] = -9999
        case "far clusters":
            x += 1000 * np.eye(dimension)[rng.choice(3, size=n, p=rng.dirichlet([5] * 3))]
        case "mixed units":
            x *= np.geomspace(1e-2, 1e4, dimension)
        case "near-ties":
            x = np.round(3 * x) + 1e-7 * rng.normal(size=x.shape)
    return x


def draw_bumps(rng: np.random.Generator, nodes: Array) -> Array:
    """A density of two random smooth bumps on the nodes of a grid."""
    dimension = nodes.shape[1]
    mass = np.full(len(nodes), 0.1)
    for _ in range(2):
        mass += 3 * np.exp(rng.uniform(5, 14) / dimension * (np.cos(2 * np.pi * (nodes - rng.random(dimension))) - 1).sum(1))
    return mass


def create_problem(case: Case, seed: int) -> Problem:
    # The label leaves out the size, so that the points of a scaling curve share their covariances.
    generators = [create_generator(seed, f"{side} {case.dimension} {case.law} {case.lam}") for side in range(2)]
    if case.is_grid:
        axes = [np.arange(case.n) / case.n] * case.dimension
        points = [np.stack(np.meshgrid(*axes, indexing="ij"), -1).reshape(-1, case.dimension)] * 2
        weights = [draw_bumps(rng, points[0]) for rng in generators]
    else:
        sides = list(zip(generators, (case.n, case.m), strict=True))
        points = [draw_points(rng, size, case.dimension, case.law) for rng, size in sides]
        weights = [rng.exponential(size=size) if case.law == "uneven weights" else np.ones(size) for rng, size in sides]
    return Problem(case, points[0], points[1], weights[0] / weights[0].sum(), weights[1] / weights[1].sum())
