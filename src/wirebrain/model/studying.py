"""Reading training data, and all that can be said about it before any learning."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wirebrain.data.encoders import Batch, Encoder, PictureEncoder, TableEncoder, picture, table
from wirebrain.data.pictures import holds_pictures, read_labelled
from wirebrain.data.tables import Layout, ReadOptions, open_table, survey
from wirebrain.data.tables.fann import with_one_choice
from wirebrain.engine.arrays import Indices
from wirebrain.errors import OptionError
from wirebrain.model.folds import Numbers
from wirebrain.model.leaks import giveaways
from wirebrain.model.recipe import Recipe, picture_recipe, table_recipe


@dataclass
class Material:
    """Labelled rows of a table, which has a `layout`, or pictures, which have their encoder.

    `groups` and `times` say how rows are held out for the score. `dates` is a column by which the
    latest rows are scored as well. Each comes with its column's name.
    """

    batch: Batch
    layout: Layout | None = None
    pictures: PictureEncoder | None = None
    reason: str = ""  # why the pictures were taken for drawings or photographs
    groups: tuple[str, Numbers] | None = None
    times: tuple[str, Numbers] | None = None
    dates: tuple[str, Numbers] | None = None
    notices: list[str] = field(default_factory=list)

    @property
    def classes(self) -> tuple[str, ...]:
        """Those of the first target; none if it is a number."""
        if self.pictures:
            return self.pictures.targets[0].classes
        assert self.layout
        return self.layout.targets[0].categories

    def recipe(self, **overrides: Any) -> Recipe:
        """The default recipe for this data, with the overrides that are not None."""
        foreign = ("bins",) if self.pictures else ("filters", "warp", "mirror")
        _refuse({name: overrides.get(name) or None for name in foreign}, self.pictures is not None)
        if self.pictures:
            return picture_recipe(self.pictures.preparation, len(self.batch), **overrides)
        assert self.layout
        return table_recipe(self.layout, len(self.batch), **overrides)

    def encoder(self, rows: Indices, recipe: Recipe) -> Encoder:
        """An encoder that knows nothing of the values in any other rows."""
        if self.pictures:
            return self.pictures
        assert self.layout
        return TableEncoder.fitted(self.layout, self.batch, rows, recipe.bins)


def _refuse(options: Mapping[str, Any], are_pictures: bool) -> None:
    for name, value in options.items():
        if value is not None:
            kind = "pictures" if are_pictures else "a table"
            raise OptionError(f'The option "{name}" does not apply to {kind}. Leave it out.')


def study(
    source: Any,
    target: Any = None,
    task: str | None = None,
    *,
    ignore: Any = None,
    kinds: Mapping[Any, str] | None = None,
    label_separator: str | None = None,
    by_time: str | int | None = None,
    by_group: str | int | None = None,
    pictures: str | None = None,
    size: int | tuple[int, int] | None = None,
    labels: Any = None,
    **reading: Any,
) -> Material:
    """Read a table or pictures. `wb.train` documents the options."""
    if holds_pictures(source) or (isinstance(source, np.ndarray) and source.ndim > 2):
        unused = {
            "target": target,
            "ignore": ignore or None,
            "kinds": kinds or None,
            "by_time": by_time,
        }
        unused |= {"by_group": by_group, "label_separator": label_separator, **reading}
        _refuse(unused | {"task": None if task == "classify" else task}, are_pictures=True)
        found = read_labelled(source, kind=pictures, size=size, labels=labels)
        encoder = PictureEncoder(found.preparation, found.classes)
        return Material(
            picture.batch_of(found), None, encoder, found.reason, notices=[*found.notices]
        )

    _refuse({"pictures": pictures, "size": size, "labels": labels}, are_pictures=False)
    if by_time is not None and by_group is not None:
        raise OptionError("Hold out by time or by group, not both.")
    opened = open_table(source, table.read_options(reading))
    if target is None and task != "regress":
        opened = with_one_choice(opened)
    by = [column for column in (by_time, by_group) if column is not None]
    ignore = [ignore] if isinstance(ignore, str | int) else list(() if ignore is None else ignore)
    if by_group is not None and by_group not in (kinds or {}):
        ignore.append(by_group)  # new groups are the point, so a group's name can teach nothing
    dataset = survey(
        opened,
        target=target,
        task=task,
        ignore=ignore,
        kinds=kinds,
        keep=by,
        label_separator=label_separator,
    )
    if not dataset.layout.targets:
        raise OptionError("Name at least one target.")
    material = Material(table.batch_of(dataset), dataset.layout)
    material.notices = [*dataset.notices, *giveaways(dataset)]
    held_by = [(opened.names[opened.position(column)], dataset.kept[str(column)]) for column in by]
    if by_time is not None:
        material.times = held_by[0]
        return material
    if by_group is not None:
        material.groups = held_by[0]
    for number, column in enumerate(dataset.layout.inputs):
        if column.kind == "date" and material.dates is None:
            material.dates = column.name, dataset.values[:, number]
    return material


STUDY_OPTIONS = (*(study.__kwdefaults__ or ()), *ReadOptions.__dataclass_fields__)
