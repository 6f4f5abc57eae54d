"""Pictures inside the page: examples as the model saw them, and the filters that it learnt."""

import base64
import io
from typing import Any

import numpy as np
from PIL import Image, ImageColor

from wirebrain.brain import Brain
from wirebrain.data.pictures.decoding import shrunk
from wirebrain.data.pictures.features import AS_SEEN
from wirebrain.draw.palette import NEGATIVE, POSITIVE, ZERO
from wirebrain.draw.series import plot_address
from wirebrain.errors import WirebrainError
from wirebrain.model.kinds.inputs import PhotographInputs, PictureInputs, SeriesInputs
from wirebrain.report.findings import Mistake

MOST_FILTERS, LARGEST_SIDE = 64, 128


def _address(pixels: Any) -> str:
    levels = np.rint(pixels).astype(np.uint8)
    picture = Image.fromarray(levels[..., 0] if levels.shape[2] == 1 else levels)
    shrunk(picture, LARGEST_SIDE).save(content := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}"


def prepared(mistake: Mistake, form: PictureInputs | SeriesInputs) -> str:
    """The address of a picture as the model saw it. A drawing is shown as ink on paper."""
    if isinstance(form, SeriesInputs):
        return plot_address(mistake.raw)
    if isinstance(form, PhotographInputs):
        try:
            return _address(AS_SEEN.prepare(mistake.source))
        except WirebrainError:  # its file has gone since
            return _address(np.full((1, 1, 1), 128))
    return _address(255 - mistake.raw if form.are_ink else mistake.raw)


def _coloured(weights: Any) -> Any:
    shares = weights / (abs(weights).max() or 1)
    if shares.shape[2] == 3:
        return 127.5 + 127.5 * shares
    scale = np.transpose([ImageColor.getrgb(colour) for colour in (NEGATIVE, ZERO, POSITIVE)])
    return np.stack([np.interp(shares.mean(axis=2), (-1, 0, 1), each) for each in scale], axis=2)


def filters(brain: Brain) -> list[str]:
    """The weights that look straight at a picture: a convolution's, or else whole neurons'."""
    found: list[Any] = []
    for connection in brain.connections:
        source = connection.source
        if source.role == "input" and source.shape:
            if connection.kind == "convolution":
                found += list(np.moveaxis(connection.weights, 3, 0))
            elif connection.kind == "dense":
                found += list(connection.weights.T[:MOST_FILTERS].reshape(-1, *source.shape))
    return [_address(_coloured(weights)) for weights in found[:MOST_FILTERS]]
