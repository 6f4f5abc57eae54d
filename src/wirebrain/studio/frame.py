"""What surrounds every page: the header with its links, and the choice of light or dark."""

from typing import NamedTuple

from nicegui import ui

from wirebrain.studio.parts import box, button, tagged
from wirebrain.studio.store import Store

LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><g fill="none" stroke-width="3">'
    '<path d="M7 8C17 8 15 16 25 16" stroke="#1482cd"/><path d="M7 24C17 24 15 16 25 16" '
    'stroke="#f59322"/></g><circle cx="6" cy="8" r="4.5" fill="#1482cd"/><circle cx="6" cy="24" '
    'r="4.5" fill="#f59322"/><circle cx="25" cy="16" r="6" fill="#1482cd"/></svg>'
)
HEAD = (
    '<link rel="stylesheet" href="/static/studio.css">'
    '<script type="module" src="/static/page.js"></script>'
)


class Page(NamedTuple):
    title: str
    sentence: str


PAGES = {
    "perceptron": Page("Perceptron", "One neuron draws one line. See what a line can learn."),
    "multiplexer": Page("Multiplexer", "Teach four lamps, watch them forget, and find the cure."),
    "letters": Page("Letters", "Paint a letter, and see the stencil that each neuron grows."),
    "playground": Page("Playground", "Shape a network while it learns to part two colours."),
    "editor": Page("Brain editor", "Wire any neuron to any other, and step through its thoughts."),
    "data": Page("Your data", "Turn a table, pictures or your own drawings into a model."),
}


def frame(store: Store, page: str = "") -> ui.element:
    """Draw the header, and return the box for the rest."""
    ui.add_head_html(HEAD)
    ui.page_title(f"{PAGES[page].title} · Wirebrain" if page else "Wirebrain studio")
    chosen = store.read("theme").get("dark")
    # Not ui.dark_mode, which makes the browser restyle the whole page at every update.
    ui.context.client.page.dark = None if chosen is None else chosen == b"True"

    with box("top", "header"):
        with ui.link(target="/").classes("brand"):
            ui.html(LOGO, sanitize=False)
            tagged("span", "Wirebrain")
        with box(tag="nav"):
            for name, each in PAGES.items():
                link = ui.link(each.title, f"/{name}")
                if name == page:
                    link.props("aria-current=page")
        button("Light or dark", None, "contrast", "icon").on(
            "click",
            lambda event: store.write("theme", {"dark": str(event.args).encode()}),
            js_handler="() => { setDark(!Quasar.Dark.isActive); emit(Quasar.Dark.isActive) }",
        )
    # On a phone the links scroll, and this page's may be out of sight.
    ui.run_javascript(
        "document.querySelector('[aria-current]')?.scrollIntoView({inline:'center',block:'nearest'})"
    )
    return box(f"page {page}")
