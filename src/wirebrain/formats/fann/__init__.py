"""FANN in: its floating-point `.net` files, as ordinary brains."""

import numpy as np

from wirebrain.errors import FileError
from wirebrain.formats.fann.reading import Doubles, read_net
from wirebrain.formats.fann.wiring import brain_of
from wirebrain.model.kinds.plain import PlainEncoder
from wirebrain.model.model import Model

VERSIONS = ("1.1", "2.0", "2.1")


def from_fann(content: bytes, name: str) -> Model:
    """Its brain answers as `fann_run` does, and its `predict` also applies the file's scaling."""
    first, _, text = content.decode("utf-8-sig", "replace").lstrip().partition("\n")
    header = first.strip()
    if header.startswith("FANN_FIX"):
        raise FileError(
            f"{name} is a fixed-point FANN file, whose rounded weights and integer arithmetic give "
            "other answers. Use the floating-point file of the same net, which fann_save writes."
        )
    if "\0" in header:
        raise FileError(
            f"{name} is saved as UTF-16, which FANN cannot read either. Save it as UTF-8."
        )
    version = header.removeprefix("FANN_FLO_")
    if version not in VERSIONS:
        raise FileError(
            f"{name} starts with {header[:20]!r}, but only FANN_FLO_1.1, 2.0 and 2.1 can be read. "
            "Save the net again with FANN 2."
        )
    try:
        net = read_net(version, text)
        brain = brain_of(net)
    except ValueError as error:
        raise FileError(
            f"{name} cannot be read as a FANN net: {str(error).rstrip('.')}. "
            "Copy it again, or save it again from FANN."
        ) from error
    if net.scaling is None:
        return Model(brain)
    plain, (inputs, outputs) = PlainEncoder.of(brain), map(_centres_and_scales, net.scaling)
    targets = [
        target.scaled_by(centre, 1 / scale)
        for target, centre, scale in zip(plain.targets, *outputs, strict=True)
    ]
    return Model(brain, PlainEncoder(plain.names, targets, inputs))


def _centres_and_scales(scaling: Doubles) -> tuple[list[float], list[float]]:
    """FANN's ((x - mean) / deviation + 1) * factor + new_min, as (x - centre) * scale."""
    mean, deviation, new_min, factor = scaling
    varies = deviation != 0  # FANN leaves other values as they are
    scales = np.divide(factor, deviation, out=np.ones_like(mean), where=varies)
    return np.where(varies, mean - (factor + new_min) / scales, 0).tolist(), scales.tolist()
