"""What goes into training and what comes out: settings, progress and history."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from wirebrain.brain import checks
from wirebrain.errors import OptionError

USUAL_RATES = {"adam": 0.003, "sgd": 0.01, "rprop": 0.02}
WARM_UP = 0.15

Curve = NDArray[np.float64]


def _cosine(done: Curve) -> Curve:
    return 0.5 + 0.5 * np.cos(math.pi * done)


def _one_cycle(done: Curve) -> Curve:
    return np.where(
        done < WARM_UP, 0.04 + 0.96 * done / WARM_UP, _cosine((done - WARM_UP) / (1 - WARM_UP))
    )


# The factor of the learning rate, from the share of the updates that is done.
SCHEDULES: dict[str, Callable[[Curve], Curve]] = {
    "constant": np.ones_like,
    "linear": lambda done: 1 - done,
    "cosine": _cosine,
    "one_cycle": _one_cycle,
}


@dataclass(frozen=True)
class LayerSettings:
    """How one layer trains, where it differs from the rest. `None` leaves a setting as it is.

    `pace` multiplies the learning rate. `l1` is a penalty on the size of the incoming weights.
    """

    dropout: float | None = None
    weight_decay: float | None = None
    pace: float = 1.0
    l1: float = 0.0

    def __post_init__(self) -> None:
        if self.dropout is not None:
            checks.real(self.dropout, "dropout", 0, 1)
        if self.weight_decay is not None:
            checks.real(self.weight_decay, "weight_decay", 0)
        checks.real(self.pace, "pace", 0)
        checks.real(self.l1, "l1", 0)


@dataclass(frozen=True)
class Settings:
    """The options of `Brain.train`, which documents them."""

    epochs: int = 100
    batch_size: int | None = None
    learning_rate: float | None = None
    optimizer: str = "adam"
    schedule: str = "constant"
    momentum: float = 0.9
    second_momentum: float = 0.999
    weight_decay: float = 0.0
    dropout: float = 0.0
    label_smoothing: float = 0.0
    clip: float | None = None
    layers: Mapping[str, LayerSettings] = field(default_factory=dict)
    threads: int | None = None
    split_batches: bool = True  # off when whole nets train side by side and fill the cores
    is_resumable: bool = True  # whether the brain keeps the optimiser's state

    def __post_init__(self) -> None:
        checks.whole(self.epochs, "epochs", 0)
        checks.choice(self.optimizer, "optimizer", USUAL_RATES)
        checks.choice(self.schedule, "schedule", SCHEDULES)
        for name in ("batch_size", "threads"):
            if getattr(self, name) is not None:
                checks.whole(getattr(self, name), name)
        checks.real(self.rate, "learning_rate", 0)
        checks.real(self.weight_decay, "weight_decay", 0)
        if self.clip is not None:
            checks.real(self.clip, "clip", 1e-12)
        for name in ("momentum", "second_momentum", "dropout", "label_smoothing"):
            checks.real(getattr(self, name), name, 0, 1)
        if not isinstance(self.layers, Mapping) or not all(
            isinstance(path, str) and isinstance(own, LayerSettings)
            for path, own in self.layers.items()
        ):
            raise OptionError(
                'layers must map paths to settings: {"hidden1": wb.LayerSettings(dropout=0.2)}.'
            )

    @property
    def rate(self) -> float:
        return USUAL_RATES[self.optimizer] if self.learning_rate is None else self.learning_rate


@dataclass
class History:
    """The mean loss of each epoch, on the training rows and on any held-out ones."""

    loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    best_epoch: int | None = None  # counted from 1; its weights were kept


@dataclass(frozen=True)
class Progress:
    """How far training has come. `epoch` counts finished epochs, and `done` runs from 0 to 1."""

    epoch: int
    epochs: int
    done: float
    loss: float | None = None
    validation_loss: float | None = None


ProgressCallback = Callable[[Progress], bool | None]
