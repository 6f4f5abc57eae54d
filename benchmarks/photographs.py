"""Photographs through the pretrained network. Each run makes new ones, so no cache helps it."""

import io
import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.commands import WIREBRAIN, run_command
from benchmarks.harness import Race, Result, best_time

COUNT, CLASSES = 32, 5


def views(
    subject: int, count: int, size: tuple[int, int], seed: int | None = None
) -> list[Image.Image]:
    """Random crops of one of five parts of scikit-learn's two photographs."""
    from sklearn.datasets import load_sample_images

    random, whole = (
        np.random.default_rng(seed),
        Image.fromarray(load_sample_images().images[subject // 3]),
    )
    left, top = [(60, 40), (380, 0), (380, 200), (200, 90), (420, 200)][subject]
    corners = random.uniform(0, 70, (count, 2)) + np.array([left, top])
    sides = random.uniform(90, 150, count)
    return [
        whole.resize(size, box=(x, y, x + side, y + side))
        for (x, y), side in zip(corners, sides, strict=True)
    ]


def _pixels() -> np.ndarray:
    return np.stack([each for k in range(4) for each in views(k, COUNT // 4, (224, 224), k)])


def _pytorch_tokens():
    import torch
    from transformers import AutoModel

    from wirebrain.data.pretrained import dinov2, fetching

    torch.set_num_threads(len(os.sched_getaffinity(0)))
    network = AutoModel.from_pretrained(fetching.REPOSITORY, revision=fetching.REVISION).eval()
    levels = (
        torch.tensor((_pixels() - dinov2.MEANS) / dinov2.DEVIATIONS)
        .permute(0, 3, 1, 2)
        .contiguous()
    )

    @torch.inference_mode()
    def tokens(batch: int) -> np.ndarray:
        return torch.cat(
            [network(each).last_hidden_state[:, 0] for each in levels.split(batch)]
        ).numpy()

    return tokens


def pytorch() -> Result:
    tokens = _pytorch_tokens()
    return Result(min(best_time(lambda batch=batch: tokens(batch)) for batch in (1, 8)) / COUNT)


def ours() -> Result:
    from wirebrain.data.pretrained import obtain
    from wirebrain.engine.threads import spread, usable_cores

    network, pixels = obtain(None, None), _pixels()
    seconds = best_time(lambda: spread(network.features, pixels, usable_cores())) / COUNT
    own, theirs = np.array([network.tokens(each)[0] for each in pixels]), _pytorch_tokens()(8)
    cosines = (
        (own * theirs).sum(axis=1) / np.linalg.norm(own, axis=1) / np.linalg.norm(theirs, axis=1)
    )
    return Result(seconds, float(cosines.min()))


def onnx_runtime() -> Result:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    import wirebrain as wb
    from wirebrain.formats import to_bytes

    options, pixels = onnxruntime.SessionOptions(), _pixels()
    options.intra_op_num_threads = len(os.sched_getaffinity(0))
    model = wb.train({str(k): views(k, 2, (224, 224)) for k in (0, 3)}, notify=len)
    session = onnxruntime.InferenceSession(to_bytes(model, "m.onnx"), options)
    return Result(
        best_time(lambda: [session.run(None, {"pixels": each[None]}) for each in pixels]) / COUNT
    )


def _write(folder: str, count: int) -> Path:
    for subject in range(CLASSES):
        (place := Path(folder, "data", str(subject))).mkdir(parents=True)
        for number, picture in enumerate(views(subject, count // CLASSES, (640, 480))):
            picture.save(place / f"{number}.jpg", quality=90)
    return Path(folder, "data")


def train_command(again: bool) -> Result:
    command = [*WIREBRAIN, "train", "data", "-o", "model.brain"]
    with tempfile.TemporaryDirectory() as folder:
        _write(folder, 300)
        if again:
            run_command(command, folder)
        start = time.perf_counter()
        peak = run_command(command, folder)
        return Result(time.perf_counter() - start, peak)


def correction() -> Result:
    import wirebrain as wb

    with tempfile.TemporaryDirectory() as folder:
        model, times = wb.train(old := _write(folder, 300), notify=len), []
        for subject in range(CLASSES):
            views(subject, 1, (640, 480))[0].save(file := io.BytesIO(), "JPEG")
            start = time.perf_counter()
            model.learn({str((subject + 1) % CLASSES): [file.getvalue()]}, old, notify=len)
            times.append(time.perf_counter() - start)
        return Result(max(times))


RACES = {
    "features": Race(
        "A photograph through DINOv2-small",
        {"Wirebrain": ours, "PyTorch": pytorch, "ONNX Runtime": onnx_runtime},
        "least cosine with PyTorch's",
        one_core_too=False,
    ),
    "train": Race(
        "`train` on 300 photographs", {"Wirebrain": lambda: train_command(False)}, "peak GB", False
    ),
    "again": Race("The same again", {"Wirebrain": lambda: train_command(True)}, "peak GB", False),
    "correction": Race(
        "The slowest of five corrections, with those 300 to rehearse",
        {"Wirebrain": correction},
        one_core_too=False,
    ),
}
