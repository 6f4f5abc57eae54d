import hashlib
import json
import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from photographs import jpeg, view, whole, write_views
from scipy.special import erf, softmax

import wirebrain as wb
from wirebrain.data.pictures.features import AS_SEEN, FeatureExtractor
from wirebrain.data.pretrained import Network, cache, dinov2, fetching, obtain
from wirebrain.errors import FileError


@pytest.fixture(scope="module")
def network():
    return obtain(None, lambda *_: None)


@pytest.fixture(scope="module")
def published(network):
    from huggingface_hub import try_to_load_from_cache

    return Path(
        try_to_load_from_cache(fetching.REPOSITORY, fetching.FILE, revision=fetching.REVISION)
    )


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


@pytest.mark.parametrize("subject", ["flower", "temple"])
def test_features_agree_with_the_publishers_implementation(network, subject):
    """The file has the three parts from Dinov2Model, in transformers 5.27."""
    expected = json.loads(Path(__file__).with_name("dinov2.json").read_text())[subject]
    features = network.features(AS_SEEN.prepare(whole(subject)))
    for ours, theirs in zip(features.reshape(3, -1), expected, strict=True):
        assert cosine(ours, np.array(theirs)) > 0.998


def slow_tokens(network, pixels):
    def normalised(x):
        return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-6)

    def dense(name, x):
        gains, weights, scales, biases = network.dense(name, block)
        return (x * gains) @ weights * scales + biases

    levels = (pixels.astype(float) - dinov2.MEANS) / dinov2.DEVIATIONS
    patches = [
        levels[y : y + 14, x : x + 14].ravel() for y in range(0, 224, 14) for x in range(0, 224, 14)
    ]
    x = network.arrays["positions"] + np.vstack(
        [np.zeros(384), patches @ network.arrays["patches"]]
    )
    for block in range(12):  # noqa: B007
        q, k, v = dense("attention_in", normalised(x)).reshape(257, 3, 6, 64).transpose(1, 2, 0, 3)
        x += dense("attention_out", np.hstack(softmax(q @ k.mT, axis=2) @ v))
        hidden = dense("expand", normalised(x))
        x += dense("contract", hidden * (1 + erf(hidden / np.sqrt(2))) / 2)
    return normalised(x) * network.arrays["final"][0] + network.arrays["final"][1]


@pytest.mark.parametrize("tone", [None, 0, 255])
def test_integer_kernels_agree_with_float64(network, tone):
    pixels = (
        AS_SEEN.prepare(view("temple", 0))
        if tone is None
        else np.full((224, 224, 3), tone, np.uint8)
    )
    ours, slow = network.tokens(pixels)[:-1], slow_tokens(network, pixels)
    assert np.linalg.norm(ours - slow) < 0.005 * np.linalg.norm(slow)


def test_features_are_computed_once_and_a_damaged_cache_changes_nothing(
    network, tmp_path, monkeypatch
):
    calls, features = [], Network.features
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    monkeypatch.setattr(Network, "features", lambda *each: calls.append(1) or features(*each))
    extractor, picture = FeatureExtractor(network), jpeg(view("lake", 0))
    first = extractor.begin(picture)
    assert (extractor.begin(picture) == first).all() and len(calls) == 1
    (file,) = tmp_path.iterdir()
    file.write_bytes(bytes(4) + file.read_bytes()[4:])
    assert (extractor.begin(picture) == first).all() and len(calls) == 2
    FeatureExtractor(network, remembers_all=False).begin(jpeg(view("lake", 1)))
    assert list(tmp_path.iterdir()) == [file]


def test_a_file_that_is_replaced_gets_new_features(network, tmp_path):
    view("lake", 0).save(path := tmp_path / "a.png")
    first = FeatureExtractor(network).begin(path)
    view("flower", 0).save(path)
    assert cosine(FeatureExtractor(network).begin(path), first) < 0.6


def test_a_folder_serves_in_place_of_the_hub_and_is_checked(network, published, tmp_path):
    with pytest.raises(FileError, match=r"There is no .*model\.safetensors"):
        obtain(tmp_path, None)
    content = bytearray(published.read_bytes())
    (tmp_path / fetching.FILE).write_bytes(content)
    assert obtain(tmp_path, None) is network
    content[-1] ^= 1
    (tmp_path / fetching.FILE).write_bytes(content)
    with pytest.raises(FileError, match="SHA-256"):
        wb.train(write_views(tmp_path / "views"), pretrained=tmp_path)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append((self.path, dict(self.headers)))
        self.send_response(200)
        self.send_header("X-Repo-Commit", fetching.REVISION)
        self.send_header("ETag", hashlib.sha256(self.server.content).hexdigest())
        self.send_header("Content-Length", str(fetching.SIZE))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.server.content)

    def log_message(self, *_):
        pass


def command(folder, port, *words):
    settings = {
        k: v for k, v in os.environ.items() if not k.startswith("HF_") and "PROXY" not in k.upper()
    }
    settings |= {
        "HF_HOME": str(folder / "hub"),
        "HF_ENDPOINT": f"http://127.0.0.1:{port}",
        "HF_TOKEN": "secret",
    }
    done = subprocess.run(
        [sys.executable, "-m", "wirebrain", *words],
        cwd=folder,
        env=settings,
        text=True,
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize(
    ("fault", "said"), [("cut off", "the download failed"), ("altered", "wrong SHA-256")]
)
def test_a_bad_download_is_named_and_mended_by_the_next(published, tmp_path, fault, said):
    write_views(tmp_path / "views", seeds=range(3))
    content, train = published.read_bytes(), ("train", "views", "--epochs", "5", "-o", "m.brain")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        hub.requests, hub.content = [], content[:1000] if fault == "cut off" else content[::-1]
        first = command(tmp_path, hub.server_port, *train).stderr
        assert said in first and "--pretrained" in first and "Traceback" not in first
        assert "DINOv2" not in wb.load(tmp_path / "m.brain").encoder.about
        hub.content = content
        assert "once only): 100%" in command(tmp_path, hub.server_port, *train).stderr
        assert "DINOv2" in wb.load(tmp_path / "m.brain").encoder.about
        asked = len(hub.requests)
        assert "Fetching" not in command(tmp_path, hub.server_port, *train).stderr
        hub.shutdown()
    assert len(hub.requests) == asked
    for path, headers in hub.requests:
        assert path.endswith(f"/{fetching.REVISION}/{fetching.FILE}")
        assert "secret" not in str(headers) and "agent/" not in str(headers)


def test_a_model_answers_where_the_network_never_was_and_training_there_says_so(tmp_path):
    views = write_views(tmp_path / "views", seeds=range(3))
    wb.save(wb.train(views, score=False), tmp_path / "m.brain")
    view("temple", 50).save(tmp_path / "new.png")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        assert "new.png,temple," in command(tmp_path, port, "predict", "m.brain", "new.png").stdout
        said = command(tmp_path, port, "train", "views", "--epochs", "5").stderr
    assert "cannot be reached" in said and "small net" in said
