"""The studio's server: NiceGUI inside our own app, behind the guard, on the loopback address."""

import asyncio
import importlib
import secrets
import signal
import socket
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from nicegui import app, ui
from starlette.datastructures import UploadFile

from wirebrain.errors import OptionError
from wirebrain.studio.components import Drop
from wirebrain.studio.frame import LOGO, PAGES, frame
from wirebrain.studio.guard import Guard
from wirebrain.studio.limits import MOST_FILES, MOST_UPLOAD_BYTES
from wirebrain.studio.pages import home
from wirebrain.studio.parts import box, text
from wirebrain.studio.store import Store, usual_folder

if TYPE_CHECKING:
    from wirebrain.model.model import Model
    from wirebrain.studio.bench import Bench

HOST, USUAL_PORT = "127.0.0.1", 8421


class Studio:
    """Each page's module and bench are loaded on its first visit, so that Home comes up at once."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._loaded: dict[str, tuple[Any, Bench]] = {}
        self._loading = threading.Lock()

    def _load(self, page: str) -> None:
        with self._loading:
            if page not in self._loaded:
                if not self._loaded:
                    _wake_engine()
                module = importlib.import_module(f"wirebrain.studio.pages.{page}")
                self._loaded[page] = module, module.BENCH(self.store)

    def add_page(self, page: str) -> None:
        @ui.page(f"/{page}", response_timeout=60)
        async def show() -> None:
            body, client = frame(self.store, page), ui.context.client
            if page not in self._loaded:
                with body, box("waking") as waking:
                    ui.spinner(size="2rem")
                    text("Waking the engine. The first start after installing compiles it, once.")
                await client.connected(60)
                await asyncio.to_thread(self._load, page)
                if body.is_deleted:
                    return
                waking.delete()
            from wirebrain.studio import controls, view

            module, bench = self._loaded[page]
            with body:
                shown = view.View(bench)
                controls.heading(shown)
                module.show(shown, bench)
            await client.connected(60)
            if bench.notice:
                shown.complain(bench.notice)
                bench.notice = ""
            if offer := controls.offers.pop(page, None):
                with shown.catching():
                    await controls.open_model(shown, *offer)

    async def close(self) -> None:
        for _, bench in list(self._loaded.values()):
            await bench.close()


def _wake_engine() -> None:
    """Load the kernels, or compile them, here and not on the event loop."""
    from wirebrain.brain import Brain

    brain = Brain.layered([1, 1], output="tanh")
    brain.think([0])
    brain.run([[0]])
    brain["out"].teach([0], [0])
    brain.train([[0]], [[0]], epochs=1)


async def _receive(key: str, request: Request, first: int = 0) -> Response:
    """One batch of an upload, which starts with file number `first`."""
    drop = Drop.by_key.get(key)
    if drop is None:
        return PlainTextResponse("This page is out of date. Reload it.", 404)
    files, drop.files = drop.files[:first], []
    async with request.form() as form:
        for name, file in zip(form.getlist("name"), form.getlist("file"), strict=False):
            if isinstance(name, str) and isinstance(file, UploadFile):
                files.append((name, await file.read()))
    if len(files) > MOST_FILES or sum(len(content) for _, content in files) > MOST_UPLOAD_BYTES:
        return PlainTextResponse("That is more than the studio takes.", 413)
    drop.files = files
    return Response(status_code=204)


def _listen(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((HOST, USUAL_PORT))
    try:
        return socket.create_server((HOST, port or 0))
    except OSError as error:
        raise OptionError(
            f"Cannot listen on port {port}: it is in use or not allowed. "
            "Choose another, or leave --port out."
        ) from error


def _announce(url: str, folder: Path, ticket_url: str | None) -> None:
    print(url, flush=True)
    print(f"The studio keeps your work in {folder}. Ctrl-C stops it.", file=sys.stderr)
    if ticket_url:
        threading.Thread(target=webbrowser.open, args=[ticket_url], daemon=True).start()


def serve(opened: "tuple[Model, str] | None", port: int | None, *, browser: bool) -> None:
    """Print the address, and run until Ctrl-C."""
    with _listen(port) as listener, closing(Store(usual_folder())) as store:
        # Connections inherit this. Without it, a small message can wait 40 ms for the one before.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        studio, token, start = Studio(store), secrets.token_hex(24), ""
        port = int(listener.getsockname()[1])
        if opened:
            from wirebrain.studio.controls import offers

            start = "editor" if opened[0].is_bare else "data"
            offers[start] = opened

        ui.page("/")(lambda: home.show(frame(store)))
        for page in PAGES:
            studio.add_page(page)
        app.add_static_files("/static", Path(__file__).parent / "static", max_cache_age=0)
        app.on_shutdown(studio.close)
        outer = FastAPI(openapi_url=None)
        outer.post("/upload/{key}")(_receive)
        ui.run_with(
            outer,
            favicon=LOGO,
            language="en-US",
            dark=None,
            tailwind=False,
            binding_refresh_interval=None,
            reconnect_timeout=15,
            message_history_length=200,
            gzip_middleware_factory=None,
            show_welcome_message=False,
        )
        guard, url = Guard(outer, token, port), f"http://{HOST}:{port}/{start}"
        ticket_url = f"{url}?ticket={guard.new_ticket()}" if browser else None
        app.on_startup(lambda: _announce(f"{url}?token={token}", store.folder, ticket_url))
        config = uvicorn.Config(
            guard,
            log_level="error",  # the access log would print the token
            proxy_headers=False,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=3,
        )
        server = uvicorn.Server(config)
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
            # A closed terminal must leave time to store the work, as Ctrl-C does.
            signal.signal(signal.SIGHUP, lambda *_: setattr(server, "should_exit", True))
        with suppress(KeyboardInterrupt):
            server.run([listener])
