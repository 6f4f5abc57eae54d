"""Formats that are only written, and the inputs that they take."""

from collections.abc import Callable
from typing import NamedTuple

from wirebrain.draw.diagram import to_png, to_svg
from wirebrain.formats.exporting.c import to_header
from wirebrain.formats.exporting.interface import c_inputs, onnx_inputs
from wirebrain.formats.exporting.onnx import to_onnx
from wirebrain.model.model import Model

__all__ = ["EXPORTS", "c_inputs", "onnx_inputs"]


class Export(NamedTuple):
    """`write` takes the model and the stem of the file's name."""

    title: str
    purpose: str
    write: Callable[[Model, str], bytes]


EXPORTS = {
    ".onnx": Export("ONNX", "for other run times", lambda model, _: to_onnx(model)),
    ".h": Export("C header", "with no dependencies", to_header),
    ".svg": Export("SVG", "a diagram", lambda model, _: to_svg(model.brain).encode()),
    ".png": Export("PNG", "a diagram", lambda model, _: to_png(model.brain)),
}
