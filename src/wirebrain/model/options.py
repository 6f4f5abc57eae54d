"""The one list of options, which Python, the command line, the estimators and the studio share.

It loads no heavy library, because `wirebrain --help` reads it.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from numbers import Integral
from typing import Any, NamedTuple

from wirebrain.errors import OptionError, suggestion
from wirebrain.messages import Mention, option

Options = dict[str, Any]


class Type(Enum):
    """The last four are checked where the data is at hand."""

    WHOLE, REAL, FLAG, SIZES, ACTIVATION, TEXT, NAME, COLUMNS, COLUMN_KINDS, FUNCTION = range(10)
    PATH, PICTURE_SIZE, CLASS_WEIGHTS, ARRAY = range(10, 14)


_PYTHON_TYPES: dict[Type, tuple[Any, str]] = {
    Type.TEXT: (str, "text"),
    Type.NAME: (str | Integral, "a name, or a position from 1"),
    Type.COLUMNS: (Iterable | Integral, "a column's name or position, or a list of them"),
    Type.COLUMN_KINDS: (Mapping, 'like {"zip": "category"}'),
    Type.FUNCTION: (Callable, "a function, such as print"),
}


class Option(NamedTuple):
    """A whole number may be `least` to `most`, and a real one must lie below `most`.

    `flags` is the command line's spelling, where that is not the name with dashes. An option
    without `help` is Python's alone.
    """

    name: str
    type: Type
    placeholder: str = ""
    help: str = ""
    least: float = 0
    most: float = math.inf
    flags: str = ""

    def checked(self, value: Any) -> Any:
        from wirebrain.brain import checks
        from wirebrain.engine.plan import FLAT, Activation

        name = option(self.name)
        match self.type:
            case Type.WHOLE:
                return checks.whole(value, name, int(self.least), int(min(self.most, 2**62)))
            case Type.REAL:
                return checks.real(value, name, self.least, self.most)
            case Type.FLAG:
                return checks.flag(value, name)
            case Type.SIZES:
                is_list = isinstance(value, Iterable) and not isinstance(value, str)
                sizes = tuple(value) if is_list else (value,)
                checks.whole(len(sizes), "The length of " + name, 0, 100)
                return tuple(checks.whole(size, "Each of " + name) for size in sizes)
            case Type.ACTIVATION:
                kind = checks.activation_named(value)
                if kind in FLAT or kind == Activation.SOFTMAX:
                    raise OptionError(
                        name + f' cannot be "{value}", which would not train. Try relu.'
                    )
        wanted, words = _PYTHON_TYPES.get(self.type, (object, ""))
        if not isinstance(value, wanted):
            raise OptionError(name + f" must be {words}, not {value!r}.")
        return value


def _by_name(*options: Option) -> dict[str, Option]:
    return {each.name: each for each in options}


# fmt: off
TABLE_FILE = _by_name(
    Option("header", Type.FLAG, "", "Whether the first row has names.",
           flags="--header/--no-header"),
    Option("separator", Type.TEXT, "CHAR", 'Between cells; or "tab" or "space".'),
    Option("decimal", Type.TEXT, "CHAR", 'The decimal mark: "." or ",".'),
    Option("encoding", Type.TEXT, "NAME", "Of the text, such as cp1251."),
    Option("sheet", Type.NAME, "NAME", "Of a workbook; or its number."),
    Option("day_first", Type.FLAG, "", "How to read 01/02/2024.",
           flags="--day-first/--month-first"),
)
PICTURE_FILES = _by_name(
    Option("labels", Type.PATH, "FILE", "The labels of an IDX file of pictures."),
)
RECORDINGS = _by_name(
    Option("recording", Type.NAME, "COLUMN",
           "The table holds many recordings, which this column tells apart."),
)
COLUMNS = _by_name(
    Option("target", Type.COLUMNS, "COLUMN",
           "To predict: a name, or a position from 1. Repeat for several."),
    Option("ignore", Type.COLUMNS, "COLUMN", "Leave a column out. Repeat for several."),
    Option("task", Type.TEXT, "classify|regress", "By default it is inferred."),
    Option("kinds", Type.COLUMN_KINDS, "COLUMN=KIND",
           "Read a column as number, category, date, text, list or id.", flags="--kind"),
    Option("label_separator", Type.TEXT, "CHAR",
           "The target lists several labels, with this between."),
    Option("by_time", Type.NAME, "COLUMN", "Score on the latest rows by this column."),
    Option("by_group", Type.NAME, "COLUMN", "Score on whole groups of this column."),
)
PREPARATION = _by_name(
    Option("pictures", Type.TEXT, "drawing|photograph", "By default it is inferred."),
    Option("size", Type.PICTURE_SIZE, "WIDTHxHEIGHT", "The size to which pictures are scaled."),
    Option("pretrained", Type.PATH, "none|FOLDER",
           "For photographs: use no pretrained network, or take it from this folder."),
)
RECIPE = _by_name(
    Option("layers", Type.SIZES, "N,N", "The sizes of the hidden layers."),
    Option("activation", Type.ACTIVATION, "NAME", "Of the hidden layers, such as relu or tanh."),
    Option("ensemble", Type.WHOLE, "N", "How many nets are averaged.", 1, 100),
    Option("epochs", Type.WHOLE, "N", "Passes over the data. By default, sized to it.", 1, 10**7),
    Option("batch_size", Type.WHOLE, "N", "Rows for each update.", 1),
    Option("learning_rate", Type.REAL, "RATE", "At its peak.", 1e-12),
    Option("weight_decay", Type.REAL, "RATE", "How strongly weights are pulled to zero."),
    Option("dropout", Type.REAL, "SHARE", "Of hidden neurons, silenced at random.", 0, 1),
    Option("label_smoothing", Type.REAL, "SHARE", "Of a label, spread over all classes.", 0, 1),
)
KIND_SETTINGS = _by_name(
    Option("l1", Type.REAL, "PENALTY", "For tables: silences inputs that do not help."),
    Option("bins", Type.WHOLE, "N", "For tables: the bins of each column of numbers.", 0, 256),
    Option("filters", Type.SIZES, "N,N", "For pictures: the filters of each stage."),
    Option("warp", Type.REAL, "STRENGTH", "Of random shifts, turns and zooms; 0 for none.", 0, 5),
    Option("mirror", Type.FLAG, "", "Also train on mirrored pictures."),
)
RECIPE |= KIND_SETTINGS
FITTING = _by_name(
    Option("seed", Type.WHOLE, "N", "The same seed gives the same model."),
    Option("class_weights", Type.CLASS_WEIGHTS, "balanced|CLASS=W,...",
           "Make rare classes count more."),
    Option("row_weights", Type.ARRAY),
    Option("keep", Type.WHOLE, "N", "Store N examples of each class in the model, for learn."),
    Option("seconds", Type.REAL, "S", "A time budget.", 0.001),
    Option("threads", Type.WHOLE, "N", "By default, all cores.", 1),
    Option("progress", Type.FUNCTION),
)
SCORING = _by_name(Option("score", Type.FLAG), Option("calibrate", Type.FLAG))
SEARCH = _by_name(
    Option("trials", Type.WHOLE, "N", "How many recipes to try, with the defaults.", 1, 2000),
    Option("scheduler", Type.TEXT, "ADDRESS", "Run on this Dask scheduler's workers."),
)
REHEARSAL = _by_name(
    Option("old", Type.PATH, "OLD_DATA", "Earlier data to rehearse.", flags="--with"),
    Option("forget", Type.FLAG, "", "Learn with no rehearsal, and risk forgetting."),
)
ANSWERS = _by_name(
    Option("with_input", Type.FLAG, "", "Put the input's columns before the answers."),
    Option("probabilities", Type.FLAG, "", "Add a column for each class."),
    Option("min_confidence", Type.REAL, "P", "Below this, leave the answer empty."),
    Option("threshold", Type.REAL, "P",
           "Of two classes, answer the rarer from this probability on.", 0, 1),
    Option("interval", Type.REAL, "SHARE",
           "Add lower and upper, which hold the true number this often, such as 0.9.", 0.01, 1),
    Option("explain", Type.FLAG, "", "Add the three inputs that moved each answer most."),
)
# fmt: on

READING = TABLE_FILE | PICTURE_FILES | RECORDINGS
DATA = COLUMNS | PREPARATION | READING
TO_READ = DATA | KIND_SETTINGS  # a setting of one kind of net asks for that kind
TRAIN = COLUMNS | FITTING | SCORING | RECIPE | DATA
TUNE = COLUMNS | SEARCH | FITTING | RECIPE | DATA
_FURTHER = ("seed", "epochs", "learning_rate", "seconds", "keep", "threads", "progress")
LEARN = REHEARSAL | {name: TRAIN[name] for name in _FURTHER} | READING
PREDICT = ANSWERS | TABLE_FILE | RECORDINGS
EVALUATE = {"threshold": ANSWERS["threshold"]} | READING
OPTIONS = TRAIN | TUNE | LEARN | PREDICT


def checked(given: Mapping[str, Any], known: Mapping[str, Option], owner: str) -> Options:
    """The options that are not None, each in its own type."""
    options = {}
    for name, value in given.items():
        if name not in known and (value is not None or name not in OPTIONS):
            hint = "Leave it out." if name in OPTIONS else suggestion(name, OPTIONS)
            raise OptionError(f"{owner} has no option " + option(name) + f". {hint}")
        if value is not None:
            options[name] = known[name].checked(value)
    return options


def among(options: Mapping[str, Any], names: Iterable[str]) -> Options:
    return {name: options[name] for name in names if name in options}


def flags_of(name: str) -> str:
    return (
        OPTIONS[name].flags
        if name in OPTIONS and OPTIONS[name].flags
        else f"--{name}".replace("_", "-")
    )


def as_flag(mention: Mention) -> str:
    """As the command line spells it."""
    flags = flags_of(mention.name).split("/")
    if mention.value is None:
        return " or ".join(flags)
    if isinstance(mention.value, bool):
        return flags[0] if mention.value else flags[-1]
    return f"{flags[0]} {mention.value}"
