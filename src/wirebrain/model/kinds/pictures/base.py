"""What both kinds of picture model share: reading, and one target of classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wirebrain.data.pictures import Album, PictureSet, Preparer, read_unlabelled
from wirebrain.data.pictures.splits import parts_of
from wirebrain.model.batch import Batch
from wirebrain.model.heads import ClassHead
from wirebrain.model.kinds.base import Encoder, Key, TrainingData
from wirebrain.model.kinds.pictures.bursts import bursts
from wirebrain.model.options import PICTURE_FILES, PREPARATION
from wirebrain.model.stored import stored_names


def batch_of(pictures: PictureSet) -> Batch:
    truth, files = pictures.labels[:, None].astype(np.float64), np.array(pictures.files, object)
    return Batch(pictures.pixels, truth, files, notices=pictures.notices, sources=pictures.sources)


def head_for(classes: Sequence[str], counts: Sequence[int] = ()) -> ClassHead:
    return ClassHead("class", tuple(classes), tuple(classes), tuple(counts))


def stored_head(stored: Any) -> ClassHead:
    return head_for(stored_names(stored["classes"])).restored({"counts": []} | stored, 0)


def read_scored(source: Any, preparer: Preparer, classes: Sequence[str], **options: Any) -> Batch:
    """Labelled pictures to answer, some of which may be of other classes."""
    parts = parts_of(source)
    album = Album.of(parts_of(parts.scored or source).learnt, classes, **options)
    batch = batch_of(album.prepared(preparer, classes))
    if parts.scored:
        batch.notices = [f"Only {parts.name} is scored.", *batch.notices]
    batch.truth[batch.truth >= len(classes)] = -1
    batch.answerable = ~preparer.is_blank(batch.raw)
    return batch


class PictureEncoder(Encoder):
    noun, reading = "picture", PICTURE_FILES
    reads_many_files = True
    preparation: Preparer

    def read(
        self, source: Any, *, with_truth: bool = False, with_input: bool = False, **options: Any
    ) -> Iterator[Batch]:
        if with_truth:
            yield read_scored(source, self.preparation, self.targets[0].classes, **options)
        else:
            yield from self._unlabelled(source, self.preparation)

    def _unlabelled(self, source: Any, preparer: Preparer) -> Iterator[Batch]:
        for each in read_unlabelled(source, preparer):
            no_truth, files = np.empty((len(each.files), 0)), np.array(each.files, object)
            answerable = each.readable & ~each.blank
            yield Batch(
                each.pixels, no_truth, files, {"file": each.files}, each.notices, answerable
            )

    def read_more(self, source: Any, **options: Any) -> tuple[Self, Batch]:
        known = self.targets[0].classes
        pictures = Album.of(parts_of(source).learnt, known, **options).prepared(
            self.preparation, known
        )
        grown = replace(self.targets[0], classes=pictures.classes, labels=pictures.classes)
        return self.with_targets([grown]), batch_of(pictures)

    def groups(self, batch: Batch) -> Key | None:
        return bursts(batch.names.tolist(), batch.truth[:, 0].astype(int), None)

    def to_json(self) -> dict[str, Any]:
        return {"classes": list(self.targets[0].classes)} | self.targets[0].to_json()


@dataclass(kw_only=True)
class PictureData(TrainingData):
    noun, title = "picture", "pictures"
    options = frozenset(
        {*PREPARATION, *PICTURE_FILES, "target", "task", "filters", "warp", "mirror"}
    )
