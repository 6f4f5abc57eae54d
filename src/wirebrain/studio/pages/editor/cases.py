"""The dialog in which the cases of a neuron or a layer are typed."""

import zlib
from typing import NamedTuple

import numpy as np

from wirebrain.brain import Layer, Neuron
from wirebrain.errors import NotFoundError, WirebrainError, counted
from wirebrain.studio.pages.editor.bench import EditorBench
from wirebrain.studio.pages.editor.rows import line_of, read_blocks
from wirebrain.studio.parts import box, text, typing_area
from wirebrain.studio.scene import id_of, name_of, part_at
from wirebrain.studio.view import View

MOST_TYPED_NUMBERS = 4000
CHANGED = (
    "That part was changed or removed meanwhile, so nothing was stored. Copy your text, "
    "press Cancel, and choose the part again."
)


class Form(NamedTuple):
    """A part's cases as they stand. If they fit in the box they are `lines`, and get replaced."""

    title: str
    reads: list[str]
    outputs: int
    lines: str | None

    @classmethod
    def of(cls, part: Layer | Neuron) -> "Form":
        if isinstance(part, Layer):
            title, sources, outputs = part.path, [source for source, _ in part.sources], len(part)
            is_whole = all(len(each.neurons) == outputs for each in part.cases)
            rows = [r for each in part.cases for r in zip(each.values, each.wanted, strict=True)]
        else:
            title, sources, outputs = name_of(part), [each.source for each in part.dendrites], 1
            is_whole, rows = True, [(case.values, np.array([case.wanted])) for case in part.cases]
        fits = is_whole and len(rows) * len(sources) <= MOST_TYPED_NUMBERS
        lines = "\n".join(line_of(*row) for row in rows) if fits else None
        return cls(title, list(map(name_of, sources)), outputs, lines)


def _draft_key(part: Layer | Neuron) -> str:
    """Neurons go by their places, so it also tells whether this is still the same one."""
    size = len(part if isinstance(part, Layer) else part.layer)
    return f"{zlib.crc32(repr((Form.of(part), size)).encode()):x} {id_of(part)}"


def _part_for(bench: EditorBench, key: str) -> Layer | Neuron | None:
    try:
        part: Layer | Neuron = part_at(bench.brain, key.partition(" ")[2])
    except WirebrainError:
        return None
    return part if _draft_key(part) == key else None


def edit_cases(view: View, bench: EditorBench, part: Layer | Neuron) -> None:
    _dialog(view, bench, _draft_key(part), Form.of(part))


def reopen_cases(view: View, bench: EditorBench) -> None:
    """A dialog that a reload or a restart took away comes back with its text."""
    for key in list(bench.drafts)[-1:]:
        part = _part_for(bench, key)
        _dialog(view, bench, key, Form.of(part) if part is not None else None)


def _dialog(view: View, bench: EditorBench, key: str, form: Form | None) -> None:
    def note(words: str) -> None:
        bench.drafts[key] = words
        bench.changed()

    def close() -> None:
        bench.drafts.pop(key, None)
        bench.changed()
        drop_draft()
        dialog.close()

    def store() -> None:
        if form is None or (part := _part_for(bench, key)) is None:
            raise NotFoundError(CHANGED)
        blocks = read_blocks(typed.value, len(form.reads), form.outputs)
        if typed.value.strip() != form.lines:
            if form.lines is not None:
                part.clear_cases()
            for block in blocks:
                for values, answers in zip(*block, strict=True):
                    part.add_case(values, answers if isinstance(part, Layer) else answers[0])
        close()

    title = "Cases" if form is None or form.lines is not None else "Add cases"
    with view.dialog(f"{title} of {form.title}" if form else title, has_typing=True) as dialog:
        text(_instructions(form) if form else CHANGED, "muted")
        typed = typing_area("Cases", 8).classes("code").props("autofocus")
        if form:
            example = [1] * min(len(form.reads), 12), [1] * min(form.outputs, 12)
            typed.props["placeholder"] = line_of(*example)
        typed.value = bench.drafts.get(key, (form and form.lines) or "")
        note(typed.value)
        drop_draft = view.keep_draft(typed, key)
        typed.on_value_change(lambda event: note(event.value))
        with box("row end"):
            view.button("Cancel", close, edits=False)
            view.button("Store", store, kind="primary")


def _instructions(form: Form) -> str:
    return (
        f"One to a line: a value for each of {', '.join(form.reads[:8])}"
        f"{' and so on' if form.reads[8:] else ''}; then an arrow; then the "
        f"{counted(form.outputs, 'output')} wanted. Ctrl-Enter stores them."
    )
