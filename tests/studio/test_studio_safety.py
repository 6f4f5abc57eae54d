import http.client
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from studio_rig import Server

from wirebrain.errors import FileError
from wirebrain.studio.limits import MOST_UPLOAD_BYTES
from wirebrain.studio.store import Store

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport=websocket&"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "AAAAAAAAAAAAAAAAAAAAAA==",
}
DOORS = [
    ("GET", "/?", {}, 200),
    ("GET", "/static/studio.css?", {}, 200),
    ("POST", "/upload/none?", {}, 404),
    ("GET", SOCKET, UPGRADE, 101),
]


def ask(server, method, path, headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        with connection.getresponse() as answer:
            return answer


@pytest.mark.parametrize(("method", "path", "headers", "allowed"), DOORS)
def test_every_door_needs_the_token_and_our_own_host_and_origin(
    server, method, path, headers, allowed
):
    def status(query, **more):
        return ask(server, method, path + query, headers | more).status

    assert status(server.query, Origin=server.origin) == allowed
    for query in ("", "token=", "token=%C3%A9", server.query[:-1]):
        assert status(query) in (401, 403)
    assert status(server.query, Host=f"example.test:{server.port}") == 403
    for origin in ("http://example.test", "null", "http://127.0.0.1:1"):
        assert status(server.query, Origin=origin) == 403


def test_the_token_earns_a_cookie_that_other_sites_cannot_use(server):
    cookie = ask(server, "GET", f"/?{server.query}", {}).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    headers = {"Cookie": cookie.partition(";")[0]}
    assert ask(server, "GET", "/", headers).status == 200
    embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}
    assert ask(server, "GET", "/", headers | embedded).status == 403
    assert "Set-Cookie" not in ask(server, "GET", "/?token=wrong", {}).headers


@pytest.mark.skipif(os.name != "posix", reason="its browser is a shell script")
def test_the_browser_is_given_an_address_that_works_once(tmp_path, monkeypatch):
    os.mkfifo(pipe := tmp_path / "address")
    (script := tmp_path / "browser").write_text(f'#!/bin/sh\necho "$1" > "{pipe}"\n')
    script.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(script))
    with Server(tmp_path / "work", browser=True) as server:
        address = pipe.read_text().strip()
        assert server.query.partition("=")[2] not in address
        path = address.removeprefix(server.origin)
        first, second = (ask(server, "GET", path, {}) for _ in range(2))
        assert (first.status, second.status) == (200, 401)
        cookie = first.headers["Set-Cookie"].partition(";")[0]
        assert ask(server, "GET", "/", {"Cookie": cookie}).status == 200


def test_an_upload_past_the_limit_is_refused_before_it_is_read(server):
    headers = {"Content-Length": str(2 * MOST_UPLOAD_BYTES)}
    assert ask(server, "POST", f"/upload/none?{server.query}", headers).status == 413


def test_a_port_in_use_is_one_message(server):
    command = [
        sys.executable,
        "-m",
        "wirebrain",
        "studio",
        "--no-browser",
        "--port",
        str(server.port),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_home_loads_no_heavy_library_and_leaves_nothing_in_the_current_folder(tmp_path):
    with Server(tmp_path / "work") as server:
        assert ask(server, "GET", f"/?{server.query}", {}).status == 200
        loaded = Path(f"/proc/{server.process.pid}/maps").read_text()
    assert "numpy" in loaded
    assert not [name for name in ("numba", "sklearn", "pandas") if name in loaded]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["work", "work.log"]


def test_the_store_is_private_and_two_studios_never_share_one(tmp_path):
    with closing(Store(tmp_path / "work")) as first, closing(Store(tmp_path / "work")) as second:
        first.write("page", {"a": b"1", "b": b"2"})
        first.write("page", {"a": b"3"})
        assert second.read("page") == {}
        with first.as_file("../../x/..\\name.csv", b"text") as path:
            assert path.resolve().is_relative_to(first.folder)
        assert not path.exists()
    with closing(Store(tmp_path / "work")) as again:
        assert again.read("page") == {"a": b"3"}
    if os.name == "posix":
        assert not (tmp_path / "work").stat().st_mode & 0o077


def test_a_damaged_store_is_named_and_left_alone(tmp_path):
    (file := tmp_path / "work.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(FileError, match=r"work\.sqlite"):
        Store(tmp_path)
    assert file.read_bytes() == b"not a database" * 100
