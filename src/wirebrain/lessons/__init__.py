"""The three lessons, free of any front end: a class to play with, and steps that narrate it."""

from collections.abc import Callable, Iterator
from pathlib import Path

from wirebrain.files import PathLike, write_file
from wirebrain.lessons import letters_story, multiplexer_story, perceptron_story
from wirebrain.lessons.letters import LETTERS, Letters, letter_gif
from wirebrain.lessons.multiplexer import Multiplexer
from wirebrain.lessons.patterns import read_pattern
from wirebrain.lessons.perceptron import GATES, Perceptron
from wirebrain.lessons.steps import Step

__all__ = [
    "GATES",
    "LESSONS",
    "LETTERS",
    "Letters",
    "Multiplexer",
    "Perceptron",
    "Step",
    "read_pattern",
    "write_files",
]

LESSONS: dict[str, Callable[[], Iterator[Step]]] = {
    "perceptron": perceptron_story.steps,
    "multiplexer": multiplexer_story.steps,
    "letters": letters_story.steps,
}


def write_files(folder: PathLike) -> list[Path]:
    """Write the untaught brains as XML and the letters as GIFs; return the files that are new."""
    from wirebrain.formats.xml.writing import to_xml
    from wirebrain.model.model import Model

    brains = {
        "multiplexer": Multiplexer().brain,
        "letters": Letters().brain,
        "perceptron": Perceptron().brain,
    }
    contents = {f"{name}.xml": to_xml(Model(brain)) for name, brain in brains.items()}
    contents |= {f"letters/{letter}.gif": letter_gif(letter) for letter in LETTERS}
    written = []
    for name, content in contents.items():
        path = Path(folder, name)
        if not (path.exists() or path.is_symlink()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, content)
            written.append(path)
    return written
