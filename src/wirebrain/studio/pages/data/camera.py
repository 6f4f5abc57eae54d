"""One tab's camera: bursts of frames for the classes, and live frames to answer."""

import base64
import secrets
import time
from collections.abc import Awaitable, Callable

from wirebrain.studio.components import Shutter, Upload, Viewfinder
from wirebrain.studio.view import View

BURST_GAP = 2.0  # seconds; frames that follow more closely show the same scene
TROUBLES = {
    "NotAllowedError": "The browser may not use the camera. Allow it, with the icon in the "
    "address bar, and try again.",
    "NotFoundError": "No camera was found. Plug one in, and try again.",
}
OTHER_TROUBLE = "The camera did not start. Close any other program that uses it, and try again."


class Camera:
    def __init__(self, view: View) -> None:
        self.view, self.is_on = view, False
        self._burst, self._frames, self._last, self._shutter = "", 0, 0.0, 0

    def switch(self) -> None:
        def flip() -> None:
            self.is_on = not self.is_on
            self.view.refresh()

        label = "Stop the camera" if self.is_on else "Use the camera"
        self.view.button(label, flip, "o_photo_camera", "quiet", edits=False)

    def viewfinder(self, answer: Callable[[Upload], Awaitable[None]] | None = None) -> None:
        def fail(name: str) -> None:
            if self.is_on:
                self.is_on = False
                self.view.complain(TROUBLES.get(name, OTHER_TROUBLE) + " Your pictures are kept.")

        async def take(data: str) -> None:
            try:
                if answer:
                    await answer(("", base64.b64decode(data)))
            finally:
                if not made.is_deleted:
                    made.run_method("ready")

        made = self.view.on(Viewfinder(), "failed", fail, edits=False)
        self.view.on(made, "frame", take, edits=False).props["live"] = answer is not None

    def shutter(self, keep: Callable[[Upload], None]) -> None:
        def take(data: str) -> None:
            keep((self._next_name(made.id), base64.b64decode(data)))

        made = self.view.on(Shutter(), "frame", take, "record")

    def _next_name(self, shutter: int) -> str:
        """By their names, training holds a burst's frames out together, also from a download."""
        if time.monotonic() - self._last > BURST_GAP or shutter != self._shutter:
            self._burst, self._frames, self._shutter = secrets.token_hex(3), 0, shutter
        self._frames, self._last = self._frames + 1, time.monotonic()
        return f"burst-{self._burst}-{self._frames:03}.jpg"
