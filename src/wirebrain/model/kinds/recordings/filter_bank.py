"""Random convolutions that are never trained, as in MiniRocket (Dempster and others, 2021).

Each feature says for how much of the recording one filter's response is above a level.
Thousands of those part most classes by a straight line.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wirebrain.brain import Brain
from wirebrain.engine.arrays import Floats, Floats2, Floats3

TAPS, MOST_DILATIONS = 9, 8
MOST_FILTERS, MOST_NEURONS = 2048, 2**20
SAMPLE_WINDOWS, SAMPLE_RECORDINGS = 512, 200
STEEPNESS = 500.0  # of a filter's step, per spread of its response
LEVEL_SHARE = 0.25  # of the filters also see a channel's level, and not only its shape
TYPICAL_LENGTH = 10.0  # of a row of features


def filter_bank(series: Floats3, seed: int = 0) -> Brain:
    """For standardised (recordings, length, channels), which give it its levels and scales."""
    random, (_, length, channels) = np.random.default_rng(seed), series.shape
    widest = max((length - 1) // (TAPS - 1), 1)
    dilations = np.unique(np.geomspace(1, widest, MOST_DILATIONS).astype(int)).tolist()
    brain = Brain()
    samples, pools = brain.input("samples", shape=(length, 1, channels)), []
    for dilation in dilations:
        weights = _filters(
            min(MOST_FILTERS, MOST_NEURONS // length) // len(dilations), channels, random
        )
        responses = _windows(series, dilation, random) @ weights.reshape(TAPS * channels, -1)
        gains = STEEPNESS / (_spread(responses) + 3e-3)
        layer = brain.convolution(
            f"dilation{dilation}/filters",
            samples,
            len(gains),
            (TAPS, 1),
            dilation=dilation,
            activation="hard_tanh",
            weights=(weights * gains)[:, None],
        )
        layer.biases = (
            -gains
            * responses[random.integers(len(responses), size=len(gains)), np.arange(len(gains))]
        )
        # A still sensor gives one response throughout, which must not lie on the step.
        layer.biases += random.choice([-2, 2], len(gains))
        pools.append(
            brain.pooling(
                f"dilation{dilation}/shares",
                layer,
                (length, 1),
                kind="mean",
            )
        )
    features, first = brain.output("features", sum(map(len, pools)), "linear"), 0
    for pool in pools:
        brain.connect(pool, features, 1, pairs=(np.arange(len(pool)), first + np.arange(len(pool))))
        first += len(pool)
    _standardise(
        brain,
        brain.run(random.permutation(series)[:SAMPLE_RECORDINGS].reshape(-1, length * channels)),
    )
    for layer in brain.layers:
        layer.frozen = True
    return brain


def _filters(count: int, channels: int, random: np.random.Generator) -> Floats3:
    """(taps, channels, count). Each reads a few of the channels."""
    weights = random.normal(size=(TAPS, channels, count))
    weights -= weights.mean(axis=0) * (random.random(count) > LEVEL_SHARE)
    read = min(channels, TAPS) ** random.random(count)
    turns = random.random((channels, count)).argsort(axis=0)
    return np.asarray(weights * (turns < np.rint(read)), np.float32)


def _windows(series: Floats3, dilation: int, random: np.random.Generator) -> Floats2:
    """What a filter sees at some random places: (places, taps x channels)."""
    reach = dilation * (TAPS - 1) // 2
    padded = np.pad(
        series[random.integers(len(series), size=SAMPLE_WINDOWS)], ((0, 0), (reach, reach), (0, 0))
    )
    windows = sliding_window_view(padded, 2 * reach + 1, axis=1)[..., ::dilation]
    chosen = windows[
        np.arange(SAMPLE_WINDOWS), random.integers(series.shape[1], size=SAMPLE_WINDOWS)
    ]
    return np.asarray(chosen.transpose(0, 2, 1).reshape(SAMPLE_WINDOWS, -1))


def _spread(responses: Floats2) -> Floats:
    """Of the usual ones, so that a few spikes do not blur the levels of all the rest."""
    low, high = np.quantile(responses, [0.25, 0.75], axis=0)
    return np.asarray(high - low + 0.01 * responses.std(axis=0))


def _standardise(brain: Brain, features: Floats2) -> None:
    """Features that hardly vary are not blown up to the size of the others."""
    spreads = features.std(axis=0)
    scales = TYPICAL_LENGTH / np.sqrt(len(spreads)) / (spreads + 0.2 * spreads.mean() + 1e-3)
    for each in brain.connections:
        if each.kind == "pairs":
            each.weights = scales[each.pairs[1]]
    brain["features"].biases = -scales * features.mean(axis=0)
