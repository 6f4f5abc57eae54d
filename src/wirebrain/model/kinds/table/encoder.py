"""A table's rows as the inputs of a brain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from wirebrain.brain import Brain, Layer
from wirebrain.brain.schema import Arrays
from wirebrain.brain.sparse import Sparse
from wirebrain.data.tables import Column, Dataset, Layout, ReadOptions, extend, read_rows
from wirebrain.data.tables.texts import Text, keyed, texts_of, with_texts
from wirebrain.engine.arrays import Doubles2, Floats2, Indices
from wirebrain.engine.features import Feature
from wirebrain.errors import DataError, counted, listing
from wirebrain.messages import option
from wirebrain.model.batch import Batch, Numbers, Raw
from wirebrain.model.heads import ClassHead, Head, NumberHead
from wirebrain.model.kinds.base import GATE, WIDE, Encoder
from wirebrain.model.kinds.inputs import ColumnInputs
from wirebrain.model.kinds.table import lookups
from wirebrain.model.kinds.table.features import MOST_INPUTS, SLACK, Piece, lowered, stored_piece
from wirebrain.model.kinds.table.trends import reviewed
from wirebrain.model.kinds.table.wide import WideInputs, sketches
from wirebrain.model.options import TABLE_FILE
from wirebrain.model.recipe import Recipe

USUAL_ROWS = 16
FAR_SHARE = 0.5  # of a column's range, beyond either end
MOST_NAMED = 5
MANY_REPEATS = 8  # nobody copies each row as often
SPREAD = 0.6  # how far a variation strays, in differences between two examples of its class
SWAP_CHANCE = 0.3


def head_of(column: Column) -> Head:
    if column.categories:
        return ClassHead(column.name, column.categories, column.labels)
    return NumberHead(column.name)


def batch_of(dataset: Dataset) -> Batch:
    return Batch(dataset.values, dataset.targets, dataset.lines, notices=dataset.notices)


def _errors(targets: Sequence[Head], batch: Batch, answers: Sequence[Numbers]) -> Doubles2:
    """What the answers leave of the truth, with a column for each output that gave one."""
    parts = []
    for head, truth, answer in zip(targets, batch.truth.T, answers, strict=False):
        given = answer if head.classes else head.wanted(answer, batch.raw)
        parts.append(head.wanted(truth, batch.raw)[:, : given.shape[1]] - given)
    return np.concatenate(parts, axis=1)


class TableEncoder(Encoder):
    """`usual` has evenly spaced quantiles of each column, unlinked from their rows.

    The first `sparse` pieces make an input layer of their own, and then all rows come sparse.
    """

    reading = TABLE_FILE
    inputs: ColumnInputs

    def __init__(
        self,
        layout: Layout,
        pieces: Sequence[Piece],
        targets: Sequence[Head],
        usual: Doubles2 | None = None,
        sparse: int = 0,
    ) -> None:
        self.layout, self.pieces, self.targets, self.usual = (
            layout,
            tuple(pieces),
            tuple(targets),
            usual,
        )
        self.columns, self.about = layout.columns, counted(len(layout.inputs), "column")
        self.width = sum(piece.width for piece in pieces)
        if self.width > MOST_INPUTS:
            raise DataError(
                f"These columns would make {self.width:,} inputs, and the limit is "
                f"{MOST_INPUTS:,}. Leave some out with " + option("ignore") + "."
            )
        # A class follows its boundary beyond the data. A number stays flat, but for its trend.
        is_clamped = not all(target.classes for target in targets)
        self.inputs = lowered(layout.inputs, pieces, is_clamped)
        self.sparse, self._wide = sparse, WideInputs(layout.inputs, pieces[:sparse])
        self._dense = lowered(layout.inputs, pieces[sparse:], is_clamped) if sparse else self.inputs
        if any(piece.op == Feature.TEXT for piece in pieces[sparse:]) or sparse >= len(pieces):
            raise ValueError("the sparse features are out of order")
        self.seen = np.tile([[-np.inf], [np.inf]], len(layout.inputs))
        for piece in pieces:
            if piece.seen:
                self.seen[:, piece.column] = piece.seen
        self._extent = self.seen[1] - self.seen[0]

    @property
    def holds(self) -> str:  # type: ignore[override]
        named = [c for c in (*self.layout.inputs, *self.layout.targets) if c.categories]
        parts = ["the names of all columns"]
        if named:
            parts.append(f"every listed value of {listing(c.name for c in named)}")
        if looked_up := [
            self.layout.inputs[p.column].name for p in self.pieces if p.op == Feature.LOOKUP
        ]:
            parts.append(f"the mean target for each value of {listing(looked_up)}")
        if hashed := [column.name for column in self.layout.inputs if column.is_hashed]:
            parts.append(
                f"no words of {listing(hashed)}, but how common their hashes are and what they say "
                "of the target, against which a guessed word could be checked"
            )
        if any(column.is_ordered for column in self.layout.inputs):
            parts.append(
                "the extremes and quantiles of numbers and dates, unlinked from their rows"
            )
        return "; ".join(parts)

    def read(
        self, source: Any, *, with_truth: bool = False, with_input: bool = False, **options: Any
    ) -> Iterator[Batch]:
        given, named = ReadOptions(**options) if options else None, set[int]()
        for c in read_rows(
            source,
            self.layout,
            given,
            with_targets=with_truth,
            with_input=with_input,
            with_empty=not with_truth,
        ):
            notices = [*c.notices, *self.far_values(c.values, c.lines, named)]
            yield Batch(c.values, c.targets, c.lines, dict(c.ids), notices)

    def far_values(
        self, raw: Raw, lines: Any, named: set[int], share: float = FAR_SHARE
    ) -> Iterator[str]:
        """A notice for each column with a value far outside its range, if not yet `named`."""
        is_far = np.maximum(self.seen[0] - raw, raw - self.seen[1]) > share * self._extent
        if not is_far.any():
            return
        for number in sorted(set(np.flatnonzero(is_far.any(axis=0)).tolist()) - named)[
            : max(MOST_NAMED - len(named), 0)
        ]:
            named.add(number)
            column, row = self.layout.inputs[number], int(is_far[:, number].argmax())
            value, low, high = (
                column.spelt(each) for each in (raw[row, number], *self.seen[:, number])
            )
            yield (
                f'Line {lines[row]}: column "{column.name}" has {value}, far outside the '
                f"{low} to {high} of training. Check the value, and trust that answer less."
            )

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        dataset = extend(self.layout, source, ReadOptions(**options) if options else None)
        pieces = list(self.pieces)
        for number, (old, new) in enumerate(
            zip(self.layout.inputs, dataset.layout.inputs, strict=True)
        ):
            codes = () if old.has_many else range(len(old.categories), len(new.categories))
            op, count = (Feature.BITS, 1) if old.kind == "list" else (Feature.EQUALS, 0)
            pieces += [Piece(op, number, float(code), categories=count) for code in codes]
            if new.has_gaps and not old.has_gaps:
                pieces.append(Piece(Feature.GAP, number))
        targets = [head_of(column) for column in dataset.layout.targets]
        for number, known in enumerate(self.targets):
            targets[number] = replace(
                known, classes=targets[number].classes, labels=targets[number].labels
            )
        return type(self)(dataset.layout, pieces, targets, self.usual, self.sparse), batch_of(
            dataset
        )

    def adapted(self, batch: Batch, answers: Sequence[Numbers]) -> Self:
        """Ranges widen, new categories join their lookups, and trends that fail are ended."""
        targets, pieces = list(super().adapted(batch, answers).targets), list(self.pieces)
        for number, (head, answer) in enumerate(zip(targets, answers, strict=False)):
            if isinstance(head, NumberHead):
                targets[number] = reviewed(
                    head, batch.raw, batch.truth[:, number], answer, self.seen
                )
        for number, piece in enumerate(pieces):
            values = batch.raw[:, piece.column]
            if piece.seen:
                both = np.append(values, piece.seen)
                pieces[number] = piece._replace(
                    seen=(float(np.nanmin(both)), float(np.nanmax(both)))
                )
            elif piece.op == Feature.LOOKUP:
                categories = len(self.layout.inputs[piece.column].categories)
                pieces[number] = lookups.extended(
                    piece, categories, values, _errors(self.targets, batch, answers)
                )
        return type(self)(self.layout, pieces, targets, self.usual, self.sparse)

    def encode(self, raw: Raw, rows: Indices | None = None) -> Floats2 | Sparse:
        dense = self._dense_inputs(raw, np.arange(len(raw)) if rows is None else rows)
        return (
            self._wide.encode(raw if rows is None else raw[rows], dense) if self.sparse else dense
        )

    def _dense_inputs(self, raw: Raw, rows: Indices) -> Floats2:
        from wirebrain.engine.encoding import encode

        width = self.width - self._wide.width
        inputs = np.empty(len(rows) * width + SLACK, np.float32)
        values: Doubles2 = np.asarray(raw if raw.flags.carray else raw.copy())
        encode.compiled(*self._dense[1:], values, rows, width, inputs)
        return inputs[:-SLACK].reshape(len(rows), width)

    def entries(self, raw: Raw) -> float:
        return self._wide.entries(raw) + self.width - self._wide.width if self.sparse else 0

    def add_inputs(self, brain: Brain, path: str) -> list[Layer]:
        wide = [brain.input(WIDE, self._wide.width)] if self.sparse else []
        return [*wide, brain.input(path, self.width - self._wide.width)]

    def add_body(self, brain: Brain, source: Layer, recipe: Recipe) -> Layer:
        """With `l1`, each input passes a gate: one weight, which the penalty can close."""
        if not recipe.l1:
            return source
        each, gate = np.arange(len(source)), brain.hidden(GATE, len(source), "linear", bias=False)
        brain.connect(source, gate, 1, pairs=(each, each))
        return gate

    def variations(
        self, raw: Raw, rows: Indices, peers: Sequence[Indices], random: np.random.Generator
    ) -> Raw:
        base, one, other = raw[rows], raw[peers[0]], raw[peers[1]]
        strayed = base + np.nan_to_num(SPREAD * (one - other))
        strayed = np.clip(strayed, np.fmin.reduce(raw), np.fmax.reduce(raw))
        swapped = np.where(random.random(base.shape) < SWAP_CHANCE, one, base)
        return np.where([each.is_ordered for each in self.layout.inputs], strayed, swapped)

    def typical(self, count: int) -> Raw:
        """Each column's quantiles, in an order of its own."""
        usual = self.usual
        if usual is None:  # format 1 has only medians, and nothing on how common a category is
            usual = (
                np.arange(USUAL_ROWS)[:, None]
                % [len(c.categories) or 1 for c in self.layout.inputs]
                * 1.0
            )
            for piece in self.pieces:
                if piece.op == Feature.NUMBER:
                    usual[:, piece.column] = piece.centre
        places = ((np.arange(count) + 0.5) * len(usual) / count).astype(int)
        return np.random.default_rng(0).permuted(usual[places], axis=0)

    def points(self, raw: Raw) -> Floats2 | None:
        columns = [k for k, each in enumerate(self.layout.inputs) if each.kind == "number"]
        sample = np.sort(raw[:: len(raw) // 2000 + 1, columns], axis=0)
        if sum(len(np.unique(column)) > 12 for column in sample.T) < 2:
            texts = (k for k, each in enumerate(self.layout.inputs) if each.kind == "text")
            return next((sketches(self.layout.inputs[k], raw[:, k]) for k in texts), None)
        ranks = np.empty((len(columns), len(raw)), np.float32)  # one at a time, to spare memory
        for own, some, column in zip(ranks, sample.T, columns, strict=True):
            own[:] = some.searchsorted(raw[:, column]) / len(sample)
        return ranks.T

    def originals(self, raw: Raw) -> Indices:
        """In a few coarse columns, rows are alike by chance, as future rows will be too."""
        firsts = super().originals(raw)
        distinct, counts = np.unique(firsts, return_counts=True)
        if len(distinct) == len(raw) or any(column.kind == "text" for column in self.layout.inputs):
            return firsts
        chances = np.ones(len(distinct))
        for column in raw.T:
            _, levels, sizes = np.unique(column, return_inverse=True, return_counts=True)
            chances *= sizes[levels[distinct]] / len(raw)
        # How often a fresh row would have been seen before, by chance and by these rows' repeats.
        by_chance, by_repeats = chances.sum(), 1 - np.sum(counts == 1) / len(raw)
        is_coarse = len(raw) >= MANY_REPEATS * len(distinct) or by_repeats < by_chance + 0.1
        return np.arange(len(raw)) if by_chance > 0.02 and is_coarse else firsts

    def check_raw(self, raw: Raw) -> None:
        if (
            raw.dtype != np.float64
            or raw.shape[1:] != (len(self.layout.inputs),)
            or np.isinf(raw).any()
        ):
            raise ValueError("the stored rows do not fit the columns")
        if not self._digests(raw) <= texts_of(raw).keys():
            raise ValueError("the stored rows lack their texts")

    def _digests(self, raw: Raw) -> set[float]:
        values = raw[:, [column.is_hashed for column in self.layout.inputs]]
        return set(values[~np.isnan(values)].tolist())

    def describe_kept(self, raw: Raw) -> Any:
        return [list(texts_of(raw)[value]) for value in sorted(self._digests(raw))]

    def restored_kept(self, raw: Raw, description: Any) -> Raw:
        pairs = [Text(written + "", f" {words.strip()} ") for written, words in description or ()]
        return super().restored_kept(with_texts(raw, keyed(pairs)[1]), None)

    def to_json(self) -> dict[str, Any]:
        return {
            "kind": "table",
            "layout": self.layout.to_json(),
            "features": [piece._asdict() | {"op": piece.op.name.lower()} for piece in self.pieces],
            "sparse": self.sparse,
            "scalings": [list(target.scaling) for target in self.targets],
            "heads": [target.to_json() for target in self.targets],
            "usual": None
            if self.usual is None
            else np.where(np.isnan(self.usual), None, self.usual).T.tolist(),  # type: ignore[call-overload]
        }

    @classmethod
    def from_json(cls, stored: Any, arrays: Arrays) -> Self:
        layout = Layout.from_json(stored["layout"])
        scalings = zip(layout.targets, stored["scalings"], strict=True)
        targets = [head_of(column).scaled_by(*scaling) for column, scaling in scalings]
        if "heads" in stored:  # format 1 has none
            targets = [
                t.restored(each, len(layout.inputs))
                for t, each in zip(targets, stored["heads"], strict=True)
            ]
        pieces = [stored_piece(entry, layout) for entry in stored["features"]]
        usual = np.array(stored["usual"], float).T.copy() if stored.get("usual") else None
        encoder = cls(
            layout, pieces, targets, usual, range(len(pieces)).index(stored.get("sparse", 0))
        )
        if usual is not None:
            encoder.check_raw(usual)
        return encoder

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_json, (self.to_json(),)
