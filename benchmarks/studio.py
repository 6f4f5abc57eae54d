"""The studio as a user meets it, in headless Chromium on the same cores as its server."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import Race, Result

WATCHED_SECONDS = 4
# Resolves with the milliseconds from the next `event` to the frame after `selector` changes.
TIME_ANSWER = """([event, selector]) => { window.answered = new Promise(resolve => {
    addEventListener(event, press => new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => resolve(performance.now() - press.timeStamp));
    }).observe(document.querySelector(selector), {subtree: true, childList: true,
        characterData: true}), {once: true, capture: true});
}) }"""
COUNT_FRAMES = """([seconds, selector]) => new Promise(resolve => {
    const [shown, seen] = [document.querySelector(selector), new Set()];
    const look = () => { seen.add(shown.outerHTML); requestAnimationFrame(look); };
    look();
    setTimeout(() => resolve(seen.size - 1), 1000 * seconds);
})"""
# The server tells the viewfinder that it is ready once it has shown the answer to a frame.
COUNT_ANSWERS = """seconds => new Promise(resolve => {
    let count = 0;
    window.socket.onAny((_, message) => count += JSON.stringify(message).includes("ready"));
    setTimeout(() => resolve(count), 1000 * seconds);
})"""


@contextmanager
def visiting(name: str) -> Iterator[tuple[Any, float]]:
    """A page of a new studio, and the seconds from the command to that page being ready."""
    from playwright.sync_api import sync_playwright

    command = [sys.executable, "-m", "wirebrain", "studio", "--no-browser", "--port", "0"]
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--use-fake-device-for-media-stream"]
        )
        page = browser.new_page(viewport={"width": 1360, "height": 900}, permissions=["camera"])
        settings, began = os.environ | {"WIREBRAIN_STUDIO": folder}, time.perf_counter()
        with subprocess.Popen(command, env=settings, stdout=subprocess.PIPE, text=True) as server:
            try:
                page.goto(server.stdout.readline().strip().replace("/?", f"/{name}?"))
                page.wait_for_selector("h1", timeout=300_000)
                page.wait_for_function("window.did_handshake")
                yield page, time.perf_counter() - began
            finally:
                browser.close()
                server.terminate()


def press(page: Any, name: str, times: int = 1) -> None:
    page.get_by_role("button", name=name, exact=True).click(click_count=times)


def answer_time(page: Any, pressed: Any, changes: str) -> float:
    page.evaluate(TIME_ANSWER, ["pointerdown", changes])
    pressed.click()
    return page.evaluate("answered") / 1000


def frame_rate(page: Any, changing: str = "[data-testid=count]") -> Result:
    frames = page.evaluate(COUNT_FRAMES, [WATCHED_SECONDS, changing])
    return Result(WATCHED_SECONDS / frames, frames / WATCHED_SECONDS)


def first_page() -> Result:
    def once() -> float:
        with visiting("") as (_, seconds):
            return seconds

    return Result(min(once() for _ in range(3)))


def stroke() -> Result:
    with visiting("letters") as (page, _):
        press(page, "Train", 5)
        page.get_by_test_id("count").get_by_text("5").wait_for()
        cells = page.locator(".paint i").all()[40:60]
        return Result(statistics.median(answer_time(page, cell, ".stencils") for cell in cells))


def drawing() -> Result:
    with visiting("data") as (page, _):

        def draw(pad: Any, x: float, y: float) -> None:
            box = pad.bounding_box()
            page.mouse.move(box["x"] + 20, box["y"] + 20)
            page.mouse.down()
            page.mouse.move(box["x"] + 20 + x, box["y"] + 20 + y)
            page.mouse.up()

        press(page, "Draw your own classes")
        for number in range(6):
            draw(page.locator(".pad"), *(150, 9 * number)[:: 1 if number % 2 else -1])
            page.get_by_role("button", name="Add the drawing").nth(number % 2).click()
            page.locator(".group img").nth(number).wait_for()
        press(page, "Train")
        page.get_by_text("Read the report").wait_for(timeout=300_000)
        times = []
        for number in range(12):
            page.evaluate(TIME_ANSWER, ["pointerup", "[data-testid=answer]"])
            draw(page.locator(".pad").last, 150, 12 * number)
            times.append(page.evaluate("answered") / 1000)
            page.get_by_role("button", name="Clear").last.click()
            page.wait_for_selector("[data-testid=answer]:empty", state="attached")
        return Result(statistics.median(times))


def updates(name: str) -> Result:
    with visiting(name) as (page, _):
        press(page, "Play")
        return frame_rate(page)


def updates_of_your_data() -> Result:
    values = np.random.default_rng(0).normal(size=(100_000, 20))
    table = pd.DataFrame(values).add_prefix("x").assign(target=np.sin(values[:, :5]).sum(axis=1))
    file = {"name": "waves.csv", "mimeType": "text/csv", "buffer": table.round(3).to_csv().encode()}
    with visiting("data") as (page, _):
        page.locator("input[type=file]").first.set_input_files(file)
        press(page, "Train")
        page.get_by_text(re.compile("Training: [1-9]")).wait_for()
        return frame_rate(page, "[role=progressbar]")


def live_answers() -> Result:
    with visiting("data") as (page, _):
        press(page, "Use the camera")
        for shutter in (
            page.get_by_text("Hold to record").first,
            page.get_by_text("Hold to record").last,
        ):
            shutter.click(delay=1500)
        press(page, "Train")
        page.get_by_test_id("answer").get_by_text("Class").wait_for()
        answers = page.evaluate(COUNT_ANSWERS, WATCHED_SECONDS)
        return Result(WATCHED_SECONDS / answers, answers / WATCHED_SECONDS)


def control_while_training() -> Result:
    with visiting("playground") as (page, _):
        press(page, "Play")
        frame_rate(page)  # time for any backlog to build up
        buttons = [page.get_by_label(f"{verb} a neuron in layer 1") for verb in ("Add", "Remove")]
        return Result(statistics.median(answer_time(page, each, ".shape") for each in buttons * 5))


RACES = {
    "first-page": Race("The studio, from the command to its first page", {"Wirebrain": first_page}),
    "stroke": Race("The studio, from a stroke to its answer", {"Wirebrain": stroke}),
    "drawing": Race("The studio, from a drawn line to a model's answer", {"Wirebrain": drawing}),
    **{
        f"updates-{name}": Race(
            f"The studio, between updates while training ({name})",
            {"Wirebrain": partial(updates, name)},
            "a second",
        )
        for name in ("playground", "letters")
    },
    "updates-data": Race(
        "The studio, between updates while training (your data, 100,000 rows)",
        {"Wirebrain": updates_of_your_data},
        "a second",
    ),
    "live": Race(
        "The studio, between live answers to the camera",
        {"Wirebrain": live_answers},
        "a second",
        False,
    ),
    "control": Race(
        "The studio, from a click to its effect while training",
        {"Wirebrain": control_while_training},
    ),
}
