"""What dropped files hold. These functions are slow, and run off the event loop."""

import base64
import functools
import io
import zipfile
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from PIL import Image

from wirebrain.data.pictures import open_picture
from wirebrain.data.tables import NoTargetError, open_table
from wirebrain.errors import DataError, WirebrainError, counted, listing
from wirebrain.messages import message_of, option
from wirebrain.model.kinds import TrainingData, read_training_data
from wirebrain.studio.components import Upload
from wirebrain.studio.reading_options import Choices, read_options, sheets_of
from wirebrain.studio.store import Store, file_name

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
        made = functools.partial(Reading, upload, choices, table.names, preview, sheets)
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


def by_folder(files: list[Upload]) -> tuple[dict[str, list[bytes]], str]:
    """Pictures by class, from one folder of class folders or from the class folders themselves."""
    pictures, notice = pictures_among(files)
    folders = [PurePosixPath(name).parts[:-1] for name, _ in pictures]
    depth = int(len({each[:1] for each in folders}) == 1 and max(map(len, folders)) > 1)
    classes: dict[str, list[bytes]] = {}
    for path, (_, content) in zip(folders, pictures, strict=True):
        if len(path) > depth:
            classes.setdefault(path[depth], []).append(content)
    if not classes:
        raise DataError(
            "These pictures have no classes. Give a folder with a subfolder for each class, or "
            "make the classes first and add pictures to each."
        )
    if loose := len(pictures) - sum(map(len, classes.values())):
        notice += f" Left out {counted(loose, 'picture')} in no class's folder."
    return classes, notice.strip()


def thumbnail(picture: bytes) -> str:
    image, file = open_picture(picture).copy(), io.BytesIO()
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def zipped(classes: dict[str, list[bytes]]) -> bytes:
    """An archive of class folders, which `wirebrain train` takes once it is unpacked."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, pictures in classes.items():
            for number, picture in enumerate(pictures, 1):
                kind = str(Image.open(io.BytesIO(picture)).format).lower()
                archive.writestr(f"{file_name(name)}/{number}.{kind}", picture)
    return file.getvalue()
