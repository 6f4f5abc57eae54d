"""Which kind of model pictures get: a pretrained network, or a small net from nothing.

The likelier is trained first. Unless it does well, the other is its rival on held-out pictures.
"""

import os
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from wirebrain.data.pictures import Album, PictureSet, holds_pictures
from wirebrain.data.pictures.choosing import Choice
from wirebrain.data.pictures.features import FeatureExtractor
from wirebrain.data.pictures.lists import list_in_file
from wirebrain.data.pictures.splits import Parts, parts_of
from wirebrain.data.pretrained import Network, UnavailableError, obtain
from wirebrain.data.pretrained.dinov2 import WIDTH
from wirebrain.errors import OptionError
from wirebrain.messages import Watch, message_of, option
from wirebrain.model.kinds.base import Key, Rival, part_to_score
from wirebrain.model.kinds.pictures.base import PictureData, batch_of, head_for, read_scored
from wirebrain.model.kinds.pictures.bursts import bursts
from wirebrain.model.kinds.pictures.photographs import PhotographData
from wirebrain.model.kinds.pictures.pixels import PixelData
from wirebrain.model.options import Options, among

SMALL_NET_OPTIONS = ("size", "filters", "warp", "mirror")
GOOD_FOR_SIMPLE, GOOD_FOR_SCENES = 0.03, 0.15  # errors that call for no rival
SURELY_DRAWN = 0.95  # with a smaller share, they may be things on a plain ground
TRIAL_PICTURES = 400  # of simple ones, which may be very many, for the slower network


def are_pictures(source: Any, options: Options) -> bool:
    is_stack = isinstance(source, np.ndarray) and source.ndim > 2
    return is_stack or holds_pictures(source) or list_in_file(source) is not None


def read_pictures(source: Any, watch: Watch | None, **options: Any) -> PictureData:
    options = PictureData.applicable(options)
    if options.get("task", "classify") != "classify":
        raise OptionError("Pictures can only be classified. Leave " + option("task") + " out.")
    folder, may_pretrain = _pretraining(options)
    parts = parts_of(source)
    album = Album.of(parts.learnt, **among(options, ("labels", "target")))
    choice = album.choose(options.get("pictures"), options.get("size"))
    reader = _Reader(parts, album, choice, folder, watch)
    are_drawings = choice.preparation.kind == "drawing"
    is_sure = "pictures" in options or choice.drawn >= SURELY_DRAWN
    if not may_pretrain or (are_drawings and is_sure):
        return reader.as_pixels()
    if choice.are_tiny or are_drawings:
        data, sample = reader.as_pixels(), album.sample(TRIAL_PICTURES)
        whole = None if sample is album else reader.as_features
        data.rival = Rival(
            "the pretrained network", GOOD_FOR_SIMPLE, partial(reader.as_features, sample), whole
        )
        return data
    try:
        data = reader.as_features()
        good_enough = GOOD_FOR_SIMPLE if choice.drawn > 0.5 else GOOD_FOR_SCENES
        data.rival = Rival("a small net from nothing", good_enough, reader.as_pixels)
    except UnavailableError as error:
        data = reader.as_pixels()
        data.notices.append(
            message_of(error)
            + " For now a small net learns from nothing, which is far less accurate on photographs."
        )
    return data


def _pretraining(options: dict[str, Any]) -> tuple[Any, bool]:
    """The network's folder, if one was given, and whether it may be used."""
    given = options.get("pretrained")
    if not isinstance(given, str | os.PathLike | None):
        raise OptionError(option("pretrained") + f' must be "none" or a folder, not {given!r}.')
    if given is not None and os.fspath(given).lower() == "none":
        return None, False
    small = [name for name in SMALL_NET_OPTIONS if name in options]
    if small and given is not None:
        raise OptionError(
            option(small[0])
            + " is for a small net, and "
            + option("pretrained")
            + " for the pretrained network. Choose one."
        )
    return given, not small


@dataclass
class _Reader:
    parts: Parts
    album: Album
    choice: Choice
    folder: Any
    watch: Watch | None
    _bursts: dict[str, float] = field(default_factory=dict)  # by file, as the features showed

    @cached_property
    def _network(self) -> Network:
        return obtain(self.folder, self.watch)

    def as_pixels(self) -> PictureData:
        found = self.album.prepared(self.choice.preparation)
        return PixelData(
            preparation=self.choice.preparation, **self._shared(found, None, self.parts.scored)
        )

    def as_features(self, sample: Album | None = None) -> PictureData:
        album = sample or self.album
        found = album.prepared(FeatureExtractor(self._network), watch=self.watch)
        scored = self.parts.scored if album is self.album else None
        return PhotographData(
            network=self._network, **self._shared(found, found.pixels[:, :WIDTH], scored)
        )

    def _groups(self, found: PictureSet, features: Any) -> Key | None:
        """A rival is scored on the same bursts, or it would win by recalling their frames."""
        if self._bursts.keys() >= set(found.files):
            return Key("", np.array([self._bursts[file] for file in found.files]), "burst")
        if (groups := bursts(found.files, found.labels, features)) and features is not None:
            self._bursts = dict(zip(found.files, groups.values.tolist(), strict=True))
        return groups

    def _shared(self, found: PictureSet, features: Any, scored: Any) -> dict[str, Any]:
        is_chosen = features is None or self.choice.preparation.kind == "photograph"
        reason = self.choice.reason if is_chosen else "though they look like drawings"
        notices, test = [*self.parts.notices, *found.notices], None
        if scored:
            batch = read_scored(scored, found.preparation, found.classes)
            test = part_to_score(self.parts.name, "picture", batch, found.pixels, notices)
        return {
            "batch": batch_of(found),
            "targets": (head_for(found.classes, np.bincount(found.labels).tolist()),),
            "remark": f"Prepared as {found.preparation} ({reason}; "
            + option("pictures")
            + " overrides).",
            "notices": notices,
            "groups": self._groups(found, features),
            "test": test,
        }
