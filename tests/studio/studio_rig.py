"""A real studio in a process of its own, and short ways to work its pages."""

import io
import os
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from wirebrain.formats import to_bytes

PATIENCE = 180_000  # milliseconds; a first start compiles the engine
PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
DROP = "Drop a table"


class Server:
    def __init__(self, folder, *arguments, browser=False):
        self.folder, self.log = folder, folder.parent / f"{folder.name}.log"
        command = [sys.executable, "-m", "wirebrain", "studio", "--port", "0"]
        if not browser:
            command.append("--no-browser")
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, *map(str, arguments)],
                env=os.environ | {"WIREBRAIN_STUDIO": str(folder)},
                cwd=folder.parent,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.log.read_text()
        parts = urlsplit(self.url)
        self.port, self.origin, self.query = parts.port, f"http://{parts.netloc}", parts.query

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.send_signal(signal.SIGINT)
            try:
                self.process.wait(60)
            finally:
                self.process.kill()
        assert "Traceback" not in self.log.read_text(), self.log.read_text()


def ready(page):
    expect(page.locator("h1")).to_be_visible(timeout=PATIENCE)
    page.wait_for_function("window.did_handshake")
    return page


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def pick(page, label, option):
    page.get_by_label(label, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()
    expect(page.get_by_role("listbox")).to_have_count(0)


def upload(page, label, name, content):
    file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
    page.locator(f'input[aria-label^="{label}"]').first.set_input_files(file)


def drop(target, name, content):
    """Let a file fall on `target`, as from the desktop."""
    files = target.page.evaluate_handle(
        """([name, bytes]) => {
            const files = new DataTransfer();
            files.items.add(new File([new Uint8Array(bytes)], name));
            return files;
        }""",
        [name, list(content)],
    )
    target.dispatch_event("drop", {"dataTransfer": files})


def saved(page, folder, export=None, by="Save"):
    """The path of what a button, or an item of the Export menu, downloads."""
    with page.expect_download() as download:
        button(page, "Export" if export else by).click()
        if export:
            page.get_by_role("menuitem", name=export).click()
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def place_in(locator, x, y):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, *places):
    page.mouse.move(*places[0])
    page.mouse.down()
    for place in places[1:]:
        page.mouse.move(*place, steps=2)
    page.mouse.up()


def swipe(page, start, end):
    """A drag with a finger, which Playwright does not offer."""
    touch, path = page.context.new_cdp_session(page), np.linspace(start, end, 6).tolist()
    for kind, places in [("Start", path[:1]), *(("Move", [each]) for each in path), ("End", [])]:
        points = [{"x": x, "y": y} for x, y in places]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def let_go(page, outcome):
    """Wait for `outcome`, and agree on the way if the studio asks to replace earlier work."""
    expect(button(page, "Replace it").or_(outcome)).to_be_visible()
    if button(page, "Replace it").count():
        button(page, "Replace it").click()
    expect(outcome).to_be_visible()
    expect(page.locator(".q-dialog__backdrop")).to_have_count(0)  # it takes touches as it fades


def play_until(page, words):
    button(page, "Play").click()
    expect(page.get_by_role("status")).to_contain_text(words)
    button(page, "Pause").click()


def type_in(page, label, words):
    """Key by key, in place of what the field holds."""
    page.get_by_label(label, exact=True).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(words)


def stroke(surface, *places):
    drag(surface.page, *(place_in(surface, *place) for place in places))


def part(page, id_):
    return page.locator(f'[data-part="{id_}"]').last


def wire(page, source, target):
    drag(page, place_in(part(page, source), 0.5, 0.5), place_in(part(page, target), 0.5, 0.5))


def open_brain(page, brain, notes):
    brain.notes = notes
    upload(page, "Open", "exercise.brain", to_bytes(brain, "exercise.brain"))
    let_go(page, page.get_by_test_id("instructions").filter(has_text=notes))


def learnt(page):
    """Wait for the end of the job that a click has just begun."""
    expect(button(page, "Stop")).to_be_visible()
    expect(button(page, "Read the report")).to_be_visible(timeout=PATIENCE)


def train(page):
    button(page, "Train").click()
    learnt(page)


def bar(is_upright, at, form="PNG", **options):
    picture, file = Image.new("L", (30, 20), 255), io.BytesIO()
    ImageDraw.Draw(picture).line([at, 2, at + 1, 18] if is_upright else [3, at, 27, at + 1], 0, 2)
    picture.save(file, form, **options)
    return file.getvalue()


def bars_in(folder, places=(5, 9, 13)):
    for name in ("upright", "flat"):
        (folder / name).mkdir(parents=True)
        for at in places:
            (folder / name / f"{at}.png").write_bytes(bar(name == "upright", at))
    return folder
