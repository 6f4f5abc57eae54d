"""The plain pieces that pages are made of. All of them show text as text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from nicegui import ui
from nicegui.elements.mixins.text_element import TextElement


def box(classes: str = "", tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(words: str, classes: str = "") -> ui.label:
    return ui.label(words).classes(classes)


def tagged(tag: str, words: str, classes: str = "") -> TextElement:
    return TextElement(tag=tag, text=words).classes(classes)


@contextmanager
def card(title: str, classes: str = "") -> Iterator[ui.element]:
    with box(f"card {classes}", "section") as section:
        tagged("h2", title)
        yield section


def button(
    label: str, on_click: Callable[[], object] | None, icon: str | None = None, kind: str = ""
) -> ui.button:
    """`kind` is "primary", "quiet" or "icon", which shows the label only to those who ask."""
    made = ui.button("" if "icon" in kind else label, on_click=on_click, icon=icon, color=None)
    made.props("unelevated no-caps no-wrap :ripple=false").classes(kind)
    if "icon" in kind:
        made.props.update({"aria-label": label, "title": label})
    return made


def table(
    header: Sequence[str], rows: Iterable[Sequence[str | Callable[[], None]]], classes: str = ""
) -> None:
    """A cell is text, or a function that builds what it holds."""
    with box("scroll").props("tabindex=0"), box(f"plain {classes}", "table"):
        with box(tag="tr"):
            for name in header:
                tagged("th", name)
        for row in rows:
            with box(tag="tr"):
                for cell in row:
                    if isinstance(cell, str):
                        tagged("td", cell)
                    else:
                        with box("control", "td"):
                            cell()


def signed(value: float, digits: int = 2, *, beside: float | None = None) -> str:
    """It gets the digits that it needs to be told from `beside`, such as a threshold."""
    if beside is not None:
        enough = (n for n in range(digits, 6) if round(float(value), n) != round(beside, n))
        digits = next(enough, digits)
    return f"{round(float(value), digits) + 0:+.{digits}f}"


def typing_area(label: str, rows: int) -> ui.textarea:
    return ui.textarea(label).props(f"dense outlined stack-label rows={rows}")
