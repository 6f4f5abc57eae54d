"""The one door to the studio, for pages, files, uploads and the WebSocket alike."""

import hmac
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wirebrain.studio.limits import MOST_UPLOAD_BYTES

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
TICKET_SECONDS = 120
FORM_BYTES = 2**20  # what wraps the files of an upload
HEADERS = {
    # Vue compiles its templates in the page, which takes the two "unsafe" sources.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; "
        "frame-ancestors 'self'; form-action 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Lets in only requests to a loopback name, from the studio's own pages, with the token.

    The token in the printed address earns a cookie, which serves from then on. So does a ticket,
    but only once.
    """

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self.app, self._token = app, token
        self._cookie = f"wirebrain-{port}"  # browsers share cookies between ports
        self._ticket, self._ticket_ends = "", 0.0

    def new_ticket(self) -> str:
        """For starting a browser, whose command line other users can read."""
        self._ticket, self._ticket_ends = secrets.token_hex(24), time.monotonic() + TICKET_SECONDS
        return self._ticket

    def _takes_ticket(self, request: HTTPConnection) -> bool:
        offered = request.query_params.get("ticket", "").encode()
        if time.monotonic() > self._ticket_ends or not hmac.compare_digest(
            offered, self._ticket.encode()
        ):
            return False
        self._ticket_ends = 0.0
        return True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        request = HTTPConnection(scope)
        refusal = self._refusal(request)
        if refusal and scope["type"] == "websocket":
            return await send({"type": "websocket.close", "code": 1008})  # answered as 403

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                if not refusal and request.query_params.keys() & {"token", "ticket"}:
                    cookie = f"{self._cookie}={self._token}; Path=/; HttpOnly; SameSite=Lax"
                    headers.append("Set-Cookie", cookie)
            await send(message)

        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        headers = request.headers
        host = headers.get("host", "")
        name, _, port = host.rpartition(":")
        if (name if port.isdecimal() else host) not in LOOPBACK:
            return PlainTextResponse("The studio answers only at 127.0.0.1 or localhost.", 403)
        # Another site's pictures and scripts send no Origin, but browsers say whose they are.
        is_embedded = (
            headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and headers.get("sec-fetch-dest") != "document"
        )
        if headers.get("origin", f"http://{host}") != f"http://{host}" or is_embedded:
            return PlainTextResponse("Other sites may not use the studio.", 403)
        offered = (request.query_params.get("token", ""), request.cookies.get(self._cookie, ""))
        has_token = any(
            hmac.compare_digest(each.encode(), self._token.encode()) for each in offered
        )
        if not (self._takes_ticket(request) or has_token):
            return PlainTextResponse(
                "Open the whole address that `wirebrain studio` printed, with its token. "
                "The token is new at each start; your work is kept.",
                401,
            )
        if "transfer-encoding" in headers:
            return PlainTextResponse("An upload must state its length.", 411)
        if int(headers.get("content-length", 0)) > MOST_UPLOAD_BYTES + FORM_BYTES:
            return PlainTextResponse(f"An upload can have {MOST_UPLOAD_BYTES >> 20} MB.", 413)
        return None
