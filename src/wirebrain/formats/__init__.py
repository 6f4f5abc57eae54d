"""Files: `.brain`, XML and FANN in; `.brain`, XML, ONNX, C and pictures out."""

from pathlib import Path

from wirebrain.brain import Brain
from wirebrain.errors import FileError, OptionError, listing
from wirebrain.files import PathLike, read_file, write_file
from wirebrain.formats.brain_file import from_brain_file, to_brain_file
from wirebrain.model.model import Model

MOST_BYTES = 4 * 2**30
SAVED = (".brain", ".xml")


def check_extension(path: PathLike, *, exports: bool = True) -> str:
    """The extension, if a model can be saved under it or, with `exports`, exported."""
    extension = Path(path).suffix.lower()
    allowed = list(SAVED)
    if exports and extension not in SAVED:
        from wirebrain.formats.exporting import EXPORTS

        allowed += EXPORTS
    if extension not in allowed:
        raise OptionError(
            f"The name {path} must end in one of {listing(allowed)}, which says the format."
        )
    return extension


def to_bytes(brain_or_model: Brain | Model, name: PathLike) -> bytes:
    """The content that `save` would write under this name."""
    extension = check_extension(name)
    model = Model(brain_or_model) if isinstance(brain_or_model, Brain) else brain_or_model
    model = getattr(model, "model_", model)  # a fitted estimator
    if not isinstance(model, Model):
        raise OptionError(f"save takes a Brain or a Model first and then the path, not {model!r}.")
    with model.steady:
        if extension == ".brain":
            return to_brain_file(model)
        if extension == ".xml":
            from wirebrain.formats.xml.writing import to_xml

            return to_xml(model)
        from wirebrain.formats.exporting import EXPORTS

        return EXPORTS[extension].write(model, Path(name).stem)


def save(brain_or_model: Brain | Model, path: PathLike) -> None:
    """Write `.brain`, `.xml`, `.onnx`, `.h`, `.svg` or `.png`, whole or not at all."""
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise OptionError(f"save takes a Brain or a Model first and then the path, not {path!r}.")
    write_file(path, to_bytes(brain_or_model, path))


def from_bytes(content: bytes, name: str) -> Model:
    """The model in a file's content, whatever it is called. Messages call it `name`."""
    start = content[:4096].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if content[8:9] == b"{" and content[4:8] == bytes(4):
        return from_brain_file(content, name)
    if start.startswith(b"<"):
        from wirebrain.formats.xml.reading import from_xml

        return from_xml(content, name)
    if start.startswith(b"FANN_"):
        from wirebrain.formats.fann import from_fann

        return from_fann(content, name)
    state = "is empty" if not content else "is not a model"
    raise FileError(
        f"{name} {state}. Give a .brain file, as `wirebrain train` makes, an XML brain, or a "
        "FANN .net file."
    )


def load(path: PathLike) -> Model:
    """Open a `.brain` file, an XML brain or a FANN `.net` file. A bare brain is its `.brain`."""
    return from_bytes(read_file(path, MOST_BYTES), Path(path).name)
