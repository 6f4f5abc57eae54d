"""A model's answer to one example, in the page's words."""

from typing import Any, NamedTuple

import numpy as np

from wirebrain.errors import WirebrainError
from wirebrain.messages import message_of
from wirebrain.model.heads import NumberHead
from wirebrain.model.model import Model
from wirebrain.studio.pages.data.answers import INTERVAL
from wirebrain.studio.wording import for_page

MOST_TARGETS, MOST_REMARKS = 6, 3


class Verdict(NamedTuple):
    """`chances` has each class's probability, the likeliest first."""

    headline: str
    remark: str
    chances: list[tuple[float, str]]


def verdict_on(model: Model, example: object) -> Verdict:
    first, *others = model.targets
    has_range = isinstance(first, NumberHead) and first.ranges and not others
    remarks: list[str] = []
    try:
        interval = INTERVAL if has_range else None
        answer = model.predict(
            [example], probabilities=True, interval=interval, notify=remarks.append
        ).iloc[0]
    except WirebrainError as error:
        return Verdict("", for_page(message_of(error)), [])
    if has_range:
        low, high = (_spoken(answer[end]) for end in ("lower", "upper"))
        remarks.insert(0, f"Nine times in ten, the truth lies from {low} to {high}.")
    said = [
        _spoken(answer[f"prediction{suffix}"]) for suffix in model.encoder.suffixes[:MOST_TARGETS]
    ]
    chances = [] if others else [(answer[f"probability_{name}"], name) for name in first.classes]
    return Verdict(
        ", ".join(said),
        " ".join(map(for_page, remarks[:MOST_REMARKS])),
        sorted(chances, reverse=True),
    )


def _spoken(answer: Any) -> str:
    if isinstance(answer, float):
        return "None of these" if np.isnan(answer) else f"{answer:,.6g}"
    return "None of these" if answer is None else str(answer)
