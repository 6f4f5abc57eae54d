"""ONNX out: one graph that prepares the data, runs the brain and names the answer."""

from importlib.util import find_spec

from wirebrain.errors import FileError
from wirebrain.model.model import Model


def to_onnx(model: Model) -> bytes:
    if find_spec("onnx") is None:
        raise FileError(
            'Writing ONNX needs the "onnx" extra. Install it with: pip install "wirebrain[onnx]"'
        )
    from wirebrain.formats.exporting.onnx.models import graph_of

    return graph_of(model).to_bytes()
