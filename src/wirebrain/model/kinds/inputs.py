"""The forms in which a model takes its inputs outside Python: in an export, or on a page."""

from typing import Any, NamedTuple

from wirebrain.brain import Brain
from wirebrain.data.pretrained import Network
from wirebrain.data.tables import Column
from wirebrain.engine.arrays import Floats
from wirebrain.model.batch import Numbers
from wirebrain.model.kinds.familiarity import Familiarity


class ColumnInputs(NamedTuple):
    """A float64 for each column. The rest is as `engine.features.Feature` describes."""

    columns: tuple[Column, ...]
    features: Any
    lows: Floats
    slopes: Floats
    table: Floats


class PixelInputs(NamedTuple):
    """uint8 of this `shape`, and an input is (level - ground) * gain.

    If they are `ink`, 0 is the paper, and a picture of nothing else gets no answer.
    """

    shape: tuple[int, int, int]
    ground: float
    gain: float
    are_ink: bool
    about: str


class PhotographInputs(NamedTuple):
    """uint8 of this `shape`, and the inputs are (the network's features - centre) * scale.

    Class probabilities are then evened out, by what `familiarity` says of the features.
    """

    shape: tuple[int, int, int]
    network: Network
    centre: Floats
    scale: float
    familiarity: Familiarity
    about: str
    are_ink: bool = False


class SeriesInputs(NamedTuple):
    """Any number of samples of these channels, resampled to `length` by straight lines.

    `bank` reads (sample - centre) * scale, with 0 for a channel of gaps, and gives the inputs.
    """

    channels: tuple[str, ...]
    length: int
    centres: Numbers
    scales: Numbers
    bank: Brain
    are_in_long_tables: bool


class NumberInputs(NamedTuple):
    """A float64 for each input, which is (value - centre) * scale."""

    centres: Numbers
    scales: Numbers


PictureInputs = PixelInputs | PhotographInputs
Inputs = ColumnInputs | PixelInputs | PhotographInputs | SeriesInputs | NumberInputs
