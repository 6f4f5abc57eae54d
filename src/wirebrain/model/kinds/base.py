"""What every kind of data offers: an encoder for its models, and training data to make one."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.brain.learn.examples import Feed
from wirebrain.brain.schema import Arrays
from wirebrain.brain.sparse import Sparse
from wirebrain.data.tables import Column
from wirebrain.engine.arrays import Doubles2, Flags, Floats2, Indices
from wirebrain.errors import OptionError, counted
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads import Head
from wirebrain.model.kinds.inputs import Inputs
from wirebrain.model.options import DATA, KIND_SETTINGS, Option, Options
from wirebrain.model.recipe import Recipe

GATE = "gate"  # a body's layer of one weight for each input, which training folds into the next
WIDE = "wide"  # an input layer that is read from sparse rows
MOST_HELD_FLOATS = 2**23  # larger inputs are encoded as they are needed


class Encoder(ABC):
    """All that a model knows about its data. It never changes, so threads can share it."""

    noun: ClassVar[str] = "row"
    reading: ClassVar[Mapping[str, Option]]  # the options of `read` and `read_more`
    has_costly_nets: ClassVar[bool] = False  # so none can be spared just to find the score
    reads_many_files: ClassVar[bool] = False
    targets: tuple[Head, ...]
    width: int  # the number of inputs that it makes
    about: str  # what it reads, in a few words
    holds: str  # what a saved model reveals of its training data
    inputs: Inputs
    columns: tuple[Column, ...] = ()  # of the table that it reads, if it reads one

    @abstractmethod
    def read(
        self, source: Any, *, with_truth: bool = False, with_input: bool = False, **options: Any
    ) -> Iterator[Batch]:
        """Stream the rows of a file or of an object in memory, in order.

        `with_input`, their `ids` are all of the source's columns.
        """

    @abstractmethod
    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        """Labelled rows to learn from, and an encoder that knows their new classes and categories.

        New classes and new inputs come after the old ones.
        """

    @abstractmethod
    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2 | Sparse:
        """The inputs for these rows, or for all."""

    def entries(self, raw: Raw) -> float:
        """If inputs are sparse: about how many of a row's are not zero. Otherwise 0."""
        return 0

    @abstractmethod
    def check_raw(self, raw: Raw) -> None:
        """Raise ValueError unless stored rows are safe to encode."""

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    def to_arrays(self) -> Arrays:
        """What it stores that is too large for JSON."""
        return {}

    @classmethod
    @abstractmethod
    def from_json(cls, stored: Any, arrays: Arrays) -> Self: ...

    def describe_kept(self, raw: Raw) -> Any:
        """What stored rows need besides their array, as plain data."""
        return None

    def restored_kept(self, raw: Raw, description: Any) -> Raw:
        self.check_raw(raw)
        return raw

    def add_inputs(self, brain: Brain, path: str) -> list[Layer]:
        """The last is at `path`, and feeds the body. Hidden layers read any other directly."""
        return [brain.input(path, self.width)]

    def add_body(self, brain: Brain, source: Layer, recipe: Recipe) -> Layer:
        """Add what comes before a net's hidden layers, and return the layer that they read."""
        return source

    def training_inputs(self, raw: Raw, rows: Indices, recipe: Recipe, seed: int) -> Floats2 | Feed:
        """The inputs for these rows, with any augmentation."""
        entries = self.entries(raw)
        if len(rows) * (2 * entries or self.width) > MOST_HELD_FLOATS:
            return Feed(len(rows), lambda some, _: self.encode(raw, rows[some]), entries)
        return self.encode(raw, rows)

    def variations(
        self, raw: Raw, rows: Indices, peers: Sequence[Indices], random: np.random.Generator
    ) -> Raw | None:
        """Made-up rows near raw[rows], given two `peers` of each. None if repeats do as well."""
        return None

    def outliers(self, count: int, seed: int) -> Raw | None:
        """Made-up rows that are of no class, about which a net should learn to be unsure."""
        return None

    def typical(self, count: int) -> Raw | None:
        """Made-up rows with usual values, against which to explain an answer by its columns."""
        return None

    def points(self, raw: Raw) -> Floats2 | None:
        """A place for each row, such that near-copies lie close. None if it cannot have any."""
        return None

    def groups(self, batch: Batch) -> "Key | None":
        """Which of these labelled rows must be held out together, if the rows themselves tell."""
        return None

    def adapted(self, batch: Batch, answers: Sequence[Numbers]) -> Self:
        """For going on to learn these rows, to which the model so far gives `answers`."""
        return self.with_targets(
            [t.adapted(c) for t, c in zip(self.targets, batch.truth.T, strict=True)]
        )

    def with_targets(self, targets: Sequence[Head]) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), targets=tuple(targets))
        for cached in ("spans", "suffixes"):
            vars(twin).pop(cached, None)
        return twin

    def originals(self, raw: Raw) -> Indices:
        """For each row, the first one of which it is a copy, or else itself."""
        digests = b"".join(hashlib.blake2b(row.tobytes(), digest_size=8).digest() for row in raw)
        _, firsts, members = np.unique(np.frombuffer(digests, np.int64), True, True)
        return firsts[members]

    @cached_property
    def spans(self) -> list[slice]:
        """Which outputs belong to each target."""
        stops = np.cumsum([target.width for target in self.targets]).tolist()
        return [slice(stop - t.width, stop) for t, stop in zip(self.targets, stops, strict=True)]

    @cached_property
    def suffixes(self) -> list[str]:
        """What follows "prediction" and the like in the names of each target's answers."""
        return [f"_{target.name}" if len(self.targets) > 1 else "" for target in self.targets]

    def wanted(self, truth: Doubles2, raw: Raw) -> Floats2:
        """What the outputs should be: in the form that `Brain.train` takes as Y."""
        if len(self.targets) == 1 and self.targets[0].activation == "softmax":
            return truth[:, 0].astype(np.float32)
        return self.wanted_outputs(truth, raw)

    def wanted_outputs(self, truth: Doubles2, raw: Raw) -> Floats2:
        parts = [
            head.wanted(column, raw) for head, column in zip(self.targets, truth.T, strict=True)
        ]
        return np.concatenate(parts, axis=1, dtype=np.float32)

    def can_learn(self, truth: Doubles2) -> Flags:
        """Which rows have, for every target, a truth that its outputs can give."""
        each = [t.can_learn(column) for t, column in zip(self.targets, truth.T, strict=True)]
        return np.asarray(np.all(each, axis=0))

    def decode(self, outputs: Floats2, raw: Raw) -> list[Numbers]:
        """Each target's answer."""
        wide = outputs.astype(np.float64)
        return [
            t.decode(wide[:, span], raw) for t, span in zip(self.targets, self.spans, strict=True)
        ]


class Key(NamedTuple):
    """A number for each row by which to hold rows out, and the name of its column.

    Groups that come from no column have a `noun` instead.
    """

    name: str
    values: Numbers
    noun: str = ""

    def group(self, ending: str = "") -> str:
        return self.noun + ending if self.noun else f'group{ending} of "{self.name}"'


class Test(NamedTuple):
    """Rows that came set aside for the score. `how` says which they are."""

    how: str
    batch: Batch


def part_to_score(
    part: str, noun: str, scored: Batch, learnt: Raw, notices: list[str]
) -> Test | None:
    """The rows of a test folder, but for copies of those learnt, which would flatter the score."""
    known = {hash(row.tobytes()) for row in learnt}
    are_new = np.array([hash(row.tobytes()) not in known for row in scored.raw])
    notices += scored.notices
    if copies := int(np.count_nonzero(~are_new)):
        notices.append(
            f"{counted(copies, noun)} in {part} also lie among those learnt, and are not scored."
        )
        scored = scored.select(are_new)
    return Test(f"{noun}s in {part}", scored) if len(scored) else None


class Rival(NamedTuple):
    """Another way to learn the same examples, worth a trial if the error is above `good_enough`.

    `trial` reads them that way. If it reads only a sample, `whole` reads them all.
    """

    title: str
    good_enough: float
    trial: Callable[[], "TrainingData"]
    whole: Callable[[], "TrainingData"] | None = None


@dataclass(kw_only=True)
class TrainingData(ABC):
    """Labelled rows, and all that can be said of them before any learning.

    `groups` or `times` say how rows are held out for the score. By `dates` the latest rows are
    scored as well, and by `entities`, an input such as a store, those of new ones.
    `remark` tells what was made of the data, where its `columns` do not.
    """

    noun: ClassVar[str] = "row"
    title: ClassVar[str]
    options: ClassVar[frozenset[str]]  # what it takes of `DATA` and `KIND_SETTINGS`
    batch: Batch
    targets: tuple[Head, ...]
    columns: tuple[Column, ...] = ()
    remark: str = ""
    notices: list[str] = field(default_factory=list)
    groups: Key | None = None
    times: Key | None = None
    dates: Key | None = None
    entities: Key | None = None
    test: Test | None = None
    usable: Flags | None = None  # which of the labelled rows are in `batch`, if not all
    rival: Rival | None = None

    @abstractmethod
    def recipe(self, **overrides: Any) -> Recipe:
        """The default recipe for this data, but for the overrides."""

    @abstractmethod
    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        """An encoder that knows nothing of the values in any other rows."""

    def cross_fitted(self, encoder: Encoder, rows: Indices, units: Indices) -> Encoder:
        """The encoder for training on these rows: one that tells no row its own truth."""
        return encoder

    @abstractmethod
    def search_space(self, usual: Recipe) -> dict[str, list[Any]]:
        """What tuning may try for the settings that only this kind has."""

    @classmethod
    def applicable(cls, options: Options) -> Options:
        """The options without those of other kinds, which may only be empty or off."""
        foreign = (DATA.keys() | KIND_SETTINGS.keys()) - cls.options
        for name in sorted(foreign & options.keys()):
            is_empty = isinstance(options[name], list | tuple | dict) and not options[name]
            if not is_empty and (name in DATA or options[name]):
                raise OptionError(option(name) + f" does not apply to {cls.title}. Leave it out.")
        return {name: value for name, value in options.items() if name not in foreign}

    def select(self, rows: Indices) -> Self:
        keys: dict[str, Any] = {
            name: key._replace(values=key.values[rows])
            for name, key in vars(self).items()
            if isinstance(key, Key)
        }
        return replace(
            self, batch=self.batch.select(rows), usable=None, test=None, rival=None, **keys
        )
