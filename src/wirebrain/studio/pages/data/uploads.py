"""What dropped files hold. These functions are slow, and run off the event loop."""

import base64
import io
import itertools
import re
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath

from PIL import Image

from wirebrain.data.folders import ZIP_MARKS, Packed, children, open_zip, walk
from wirebrain.data.pictures import open_picture
from wirebrain.data.pictures.decoding import shrunk
from wirebrain.data.pictures.labelled import labelled_entries
from wirebrain.data.pictures.lists import list_in_folder
from wirebrain.data.pictures.sources import is_picture_folder, named_as_picture
from wirebrain.data.pictures.splits import parts_of
from wirebrain.data.recordings import holds_recordings
from wirebrain.data.tables import NoTargetError, open_table
from wirebrain.errors import DataError, WirebrainError, counted, listing
from wirebrain.messages import message_of, option
from wirebrain.model.kinds import TrainingData, read_training_data
from wirebrain.model.model import Model
from wirebrain.model.options import TABLE_FILE, among
from wirebrain.studio.components import Upload
from wirebrain.studio.limits import MOST_UPLOAD_BYTES, check_limit
from wirebrain.studio.pages.data import recordings
from wirebrain.studio.reading_options import Choices, read_options, sheets_of
from wirebrain.studio.store import Store

PREVIEW_ROWS, THUMBNAIL_SIDE = 5, 88


@dataclass(frozen=True)
class Reading:
    """A table with the choices made about it. It has `data` once it has a target."""

    upload: Upload
    choices: Choices
    names: list[str] = field(compare=False)
    preview: list[list[str]] = field(compare=False)
    sheets: list[str] = field(compare=False)
    data: TrainingData | None = field(compare=False)
    notices: list[str] = field(compare=False)
    problem: str = ""


def _fitting(choices: Choices, names: list[str]) -> Choices:
    """The choices that say something, without those about columns that are no longer there."""
    kept = choices | {
        "ignore": [name for name in choices.get("ignore", []) if name in names] or None,
        "kinds": {n: kind for n, kind in choices.get("kinds", {}).items() if n in names} or None,
    }
    if "target" in kept and kept["target"] not in names:
        kept |= {"target": None, "task": None}
    return {name: value for name, value in kept.items() if value is not None}


def read_table(store: Store, upload: Upload, choices: Choices) -> Reading:
    """`choices` are options of `wb.train`. A file that is no table at all is an error."""
    with store.as_file(*upload) as path:
        table = open_table(path, read_options(choices))
        preview, sheets = table.preview(PREVIEW_ROWS), sheets_of(upload[1])
        if len(table.names) < 2 or not preview:
            raise DataError(
                f"{table.name} seems to have {'only one column' if preview else 'no rows'}. "
                "Check "
                + option("sheet" if sheets else "separator")
                + " and "
                + option("header")
                + ", or mend the file."
            )
        choices = _fitting(choices, table.names)
        made = partial(Reading, upload, choices, table.names, preview, sheets)
        try:
            data = read_training_data(table, **choices)
        except NoTargetError:
            return made(None, table.notices)
        except WirebrainError as error:  # other choices may do
            return made(None, [message_of(error), *table.notices], message_of(error))
        return made(data, data.notices)


def sample_table() -> Upload:
    from sklearn.datasets import load_wine

    wine = load_wine(as_frame=True)
    return "wine.csv", wine.data.assign(target=wine.target_names[wine.target]).to_csv(
        index=False
    ).encode()


def is_picture(content: bytes) -> bool:
    try:
        open_picture(content)
    except WirebrainError:
        return False
    return True


def recordings_among(files: list[Upload]) -> tuple[list[Upload], str]:
    tables = [
        each for each in sorted(files) if recordings.named_as_table(each[0].rpartition("/")[2])
    ]
    if not tables:
        raise DataError("These classes hold recordings. Give tables, such as CSV files.")
    return tables, ""


def pictures_among(files: list[Upload]) -> tuple[list[Upload], str]:
    """The pictures, and a notice of the other files. What systems leave in folders needs none."""
    pictures, others = list[Upload](), list[Upload]()
    for name, content in sorted(files):
        if not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts):
            (pictures if is_picture(content) else others).append((name, content))
    names = listing((name for name, _ in others), 4)
    if not pictures:
        raise DataError(f"No picture could be read from {names or 'that'}. Give PNG or JPEG files.")
    return pictures, f"Left out {counted(len(others), 'file')} with no picture: {names}." * bool(
        others
    )


def as_packed(files: list[Upload]) -> Packed | None:
    """The folder that was dropped, or that a zip file holds. None for any other single file."""
    name, content = files[0]
    if len(files) > 1:
        return Packed.tree("", ((path, partial(bytes, each), len(each)) for path, each in files))
    return open_zip(name, io.BytesIO(content), len(content)) if content[:4] in ZIP_MARKS else None


def as_source(name: str, picture: bytes) -> bytes | Packed:
    """For training, under its file's name if it has one."""
    return (
        Packed(name, name, partial(bytes, picture), len(picture))
        if named_as_picture(name) or recordings.named_as_table(name)
        else picture
    )


def as_table(files: list[Upload]) -> Upload | None:
    """The one file to read as a table, of several a zip file. None for pictures or recordings."""
    folder = as_packed(files)
    if is_picture_folder(folder) or holds_recordings(folder) if folder else is_picture(files[0][1]):
        return None
    if len(files) == 1:
        return files[0]
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return PurePosixPath(files[0][0]).parts[0] + ".zip", file.getvalue()


def by_class(files: list[Upload]) -> tuple[dict[str, list[Upload]], str]:
    """Pictures by class, as `wirebrain train` finds them. Any parts are joined."""
    folder = as_packed(files) or Packed.tree("", [])
    size = sum(each.size for each in walk(folder) if isinstance(each, Packed))
    check_limit(size >> 20, MOST_UPLOAD_BYTES >> 20, "MB of pictures")
    if holds_recordings(folder):
        return recordings.by_class(folder), ""
    if not children(folder)[0] and not list_in_folder(folder, has_target=False):
        raise DataError(
            "These pictures have no classes. Give a folder with a subfolder for each class, or "
            "make the classes first and add pictures to each."
        )
    parts, classes, others = parts_of(folder), dict[str, list[Upload]](), []
    notices = list(parts.notices) if parts.learnt is folder else []
    for source in filter(None, (parts.learnt, parts.scored)):
        entries, names, said = labelled_entries(source, None)
        notices += said
        for entry, name in zip(entries, names, strict=True):
            content = entry.picture.read_bytes() if isinstance(entry.picture, Packed) else b""
            if is_picture(content):
                classes.setdefault(name, []).append((entry.name, content))
            else:
                others.append(entry.name)
    if not classes:
        raise DataError(
            f"No picture could be read from {listing(others, 4)}. Give PNG or JPEG files."
        )
    if others:
        notices.append(
            f"Left out {counted(len(others), 'file')} with no picture: {listing(others, 4)}."
        )
    return classes, " ".join(notices)


def thumbnail(picture: bytes) -> str:
    """Or the plot of a recording."""
    if not is_picture(picture):
        return recordings.plot(picture)
    image, file = shrunk(open_picture(picture), THUMBNAIL_SIDE, reducing_gap=2), io.BytesIO()
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _unused(name: str, taken: set[str], suffix: str = "") -> str:
    """As much of a name as every system allows, and unlike the others in any letter case."""
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]|^(?:\.|~\$)|[. ]$', "_", name[:60]) or "_"
    stem += "_" * bool(re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d", stem))
    names = (f"{stem} ({n}){suffix}" if n > 1 else stem + suffix for n in itertools.count(1))
    taken.add((found := next(each for each in names if each.casefold() not in taken)).casefold())
    return found


def with_names_of(
    known: Sequence[str], classes: dict[str, list[Upload]]
) -> dict[str, list[Upload]]:
    """Classes from folders get back those names that no folder can have."""
    folders: set[str] = set()
    names = {_unused(name, folders): name for name in known}
    return {
        name if name in known else names.get(name, name): each for name, each in classes.items()
    }


def _suffix(name: str, content: bytes) -> str:
    if named_as_picture(name) or recordings.named_as_table(name):
        return PurePosixPath(name).suffix
    kind = str(Image.open(io.BytesIO(content)).format).lower()
    return "." + kind.replace("mpo", "jpg")  # Pillow calls many cameras' JPEGs MPO


def zipped(classes: dict[str, list[Upload]]) -> bytes:
    """An archive of class folders, which the page and `wirebrain train` take."""
    file, folders = io.BytesIO(), set[str]()
    with zipfile.ZipFile(file, "w") as archive:
        for name, pictures in classes.items():
            folder, files = _unused(name, folders), set[str]()
            for number, (given, picture) in enumerate(pictures, 1):
                path, suffix = PurePosixPath(given), _suffix(given, picture)
                archive.writestr(
                    f"{folder}/{_unused(path.stem or str(number), files, suffix)}", picture
                )
    return file.getvalue()


def choices_for(model: Model) -> Choices:
    """Those that read a table as this model's was."""
    columns, heads = model.encoder.columns, model.targets
    ignored = [column.name for column in columns if column.reason == "ignored"]
    task = "classify" if heads[0].classes else "regress"
    return {"target": heads[0].name, "task": task, "ignore": ignored} if columns else {}


def fits(store: Store, model: Model, reading: Reading | None) -> bool:
    """Whether the model can go on learning from this table or, without one, from pictures."""
    if not reading or not model.encoder.columns:
        return not reading and not model.encoder.columns
    try:
        with store.as_file(*reading.upload) as path:
            next(model.encoder.read(path, with_truth=True, **among(reading.choices, TABLE_FILE)))
    except WirebrainError:
        return False
    return reading.data is not None
