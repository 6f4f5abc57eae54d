"""A looped net forecasts a series one step ahead, beside least squares on the last 12 values.

Usage: python forecast.py [SERIES.csv]. The series is the file's last column.
"""

import sys

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

import wirebrain as wb

LAGS = 12
WINDOW, WARM_UP = 96, 24
NETS = 5


def made_up_series(length: int = 1500) -> np.ndarray:
    """A noisy cycle whose period wanders."""
    random = np.random.default_rng(0)
    phase = np.cumsum(random.normal(0.12, 0.02, length))
    return 100 * np.maximum(np.sin(phase), 0) ** 2 + random.normal(0, 8, length)


def least_squares(series: np.ndarray, split: int) -> np.ndarray:
    """Forecasts of series[split:], fitted to what comes before."""
    lags = sliding_window_view(series[:-1], LAGS)
    lags = np.column_stack([lags, np.ones(len(lags))])
    fit, *_ = np.linalg.lstsq(lags[: split - LAGS], series[LAGS:split])
    return lags[split - LAGS :] @ fit


def looped_net(series: np.ndarray, split: int, seed: int, epochs: int = 30) -> np.ndarray:
    """The same from a brain that sees one value a thought, and must remember the rest."""
    brain = wb.Brain(seed=seed)
    now = brain.input("now", 1)
    memory = brain.hidden("memory", 8)
    forecast = brain.output("next", 1, activation="linear")
    brain.connect(now, memory)
    brain.connect(memory, memory)  # closes a loop, so it is delayed
    brain.connect(memory, forecast, weights=0)
    brain.connect(now, forecast, weights=1)  # start from "the same as last time"

    # Small inputs keep tanh near its straight part, so that record highs are not flattened.
    centre, scale = series[:split].mean(), 10 * series[:split].std()
    scaled = (series - centre) / scale
    windows = sliding_window_view(scaled[:split], WINDOW + 1)[..., None]
    # Each window starts from rest, so its first answers do not count.
    counts = np.arange(WINDOW)[None] >= WARM_UP
    brain.train(windows[:, :-1], windows[:, 1:], epochs, mask=counts, schedule="cosine")
    return brain.run(scaled[None, :-1, None])[0, split - 1 :, 0] * scale + centre


def main(path: str | None = None) -> tuple[float, float]:
    series = pd.read_csv(path).iloc[:, -1].to_numpy(float) if path else made_up_series()
    split = len(series) * 4 // 5
    if split <= WINDOW:
        sys.exit(
            f"The series has {len(series)} values. This needs more than {WINDOW * 5 // 4 + 1}."
        )
    ours = np.mean([looped_net(series, split, seed) for seed in range(NETS)], axis=0)
    errors = [
        float(np.sqrt(np.mean((forecasts - series[split:]) ** 2)))
        for forecasts in (ours, least_squares(series, split))
    ]
    print(f"RMSE one step ahead, on the last {len(series) - split:,} values")
    print(f"  mean of {NETS} looped nets:     {errors[0]:.2f}")
    print(f"  least squares on {LAGS} lags:  {errors[1]:.2f}")
    return errors[0], errors[1]


if __name__ == "__main__":
    main(*sys.argv[1:2])
