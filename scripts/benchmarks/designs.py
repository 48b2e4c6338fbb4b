"""Seeded regression problems, as frames with the columns x1, x2, ... and y."""

import numpy as np
import pandas as pd


def problem(kind: str, signal: str, rows: int, count: int) -> pd.DataFrame:
    rng = np.random.default_rng([rows, count, *f"{kind} {signal}".encode()])
    x = _regressors(kind, rows, count, rng)
    y = x @ (_effects(signal, rows, count, rng) / x.std(axis=0)) + rng.normal(size=rows)
    return pd.DataFrame(np.column_stack([x, y]), columns=[*names(count), "y"])


def names(count: int) -> list[str]:
    return [f"x{j}" for j in range(1, count + 1)]


def model(frame: pd.DataFrame) -> str:
    return f"y = x1-{frame.columns[-2]}"


def _regressors(kind: str, rows: int, count: int, rng: np.random.Generator) -> np.ndarray:
    x = rng.normal(size=(rows, count))
    match kind:
        case "independent":
            return x
        case "autocorrelated":
            for j in range(1, count):
                x[:, j] = 0.8 * x[:, j - 1] + 0.6 * x[:, j]
            return x
        case "factors":
            return rng.normal(size=(rows, 3)) @ rng.normal(size=(3, count)) + 0.5 * x
        case "blocks":  # of five, with a correlation of 0.6 within each
            shared = rng.normal(size=(rows, count // 5 + 1)).repeat(5, axis=1)
            return 0.6**0.5 * shared[:, :count] + 0.4**0.5 * x
        case "equicorrelated":
            return x + rng.normal(size=(rows, 1))
        case "dummies":  # of factors with six levels, less the first
            levels = rng.integers(6, size=(rows, count // 5 + 1, 1))
            return (levels == np.arange(1, 6)).reshape(rows, -1)[:, :count].astype(float)
        case "polynomial":  # raw cubics
            base = rng.uniform(0, 2, size=(rows, count // 3 + 1, 1))
            return (base ** np.arange(1, 4)).reshape(rows, -1)[:, :count]
    raise ValueError(kind)


def _effects(signal: str, rows: int, count: int, rng: np.random.Generator) -> np.ndarray:
    match signal:
        case "strong":  # a quarter of the regressors
            return 1.0 * (rng.permutation(count) < count // 4)
        case "sparse":  # five of them
            return 1.0 * (rng.permutation(count) < 5)
        case "ten":  # of them, each with a t value near 10
            return (rng.permutation(count) < 10) * 10 / rows**0.5
        case "weak":  # all of them, each near the noise
            return rng.normal(size=count) / rows**0.5
        case "dense":  # all of them, alike
            return np.full(count, 0.3)
        case "no":
            return np.zeros(count)
    raise ValueError(signal)
