"""Getting the publisher's weights: from Hugging Face once, or from a folder."""

import hashlib
import sys
from pathlib import Path
from typing import Any

from wirebrain.data.pretrained import dinov2
from wirebrain.data.pretrained.network import Network
from wirebrain.errors import FileError, StoppedError
from wirebrain.files import PathLike, read_file
from wirebrain.messages import Watch, option

REPOSITORY, FILE = "facebook/dinov2-small", "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SHA256, SIZE = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1", 88_249_960
PATIENCE = 15  # seconds, for the first reply
FETCHING = f"Fetching the pretrained network {REPOSITORY} from Hugging Face (88 MB, once only)"
_BY_HAND = (
    f"put {FILE} from https://huggingface.co/{REPOSITORY} in a folder, and give that with "
    + option("pretrained")
)


class UnavailableError(FileError):
    """The network could not be fetched."""


def obtain(folder: PathLike | None, watch: Watch | None) -> Network:
    """Without a `watch`, a download shows its progress on the standard error stream."""
    import safetensors.numpy

    content = _fetched(watch) if folder is None else _from_folder(Path(folder))
    return Network.of(dinov2.converted(safetensors.numpy.load(content)))


def _if_genuine(path: Path) -> bytes | None:
    content = read_file(path, SIZE) if path.stat().st_size == SIZE else b""
    return content if hashlib.sha256(content).hexdigest() == SHA256 else None


def _from_folder(folder: Path) -> bytes:
    path = folder if folder.is_file() else folder / FILE
    if not path.is_file():
        raise FileError(
            f"There is no {path}. Leave the option out to fetch it, or " + _BY_HAND + "."
        )
    if not (content := _if_genuine(path)):
        raise FileError(
            f"{path} is cut off, or is another network: its SHA-256 hash is not that of "
            f"{REPOSITORY}. Copy it again."
        )
    return content


def _fetched(watch: Watch | None) -> bytes:
    from huggingface_hub import try_to_load_from_cache

    kept = try_to_load_from_cache(REPOSITORY, FILE, revision=REVISION)
    if isinstance(kept, str) and (content := _if_genuine(Path(kept))):
        return content
    if not (content := _if_genuine(_download(kept if isinstance(kept, str) else None, watch))):
        raise _unavailable("what arrived has the wrong SHA-256 hash")
    return content


def _download(damaged: str | None, watch: Watch | None) -> Path:
    """With no token and no telemetry."""
    import huggingface_hub as hub

    if watch:
        watch(FETCHING, 0)
    else:
        print(FETCHING, file=sys.stderr)
    hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    cause = "Hugging Face cannot be reached"
    try:
        # With no connection, the download itself would try again for half a minute.
        hub.get_hf_file_metadata(
            hub.hf_hub_url(REPOSITORY, FILE, revision=REVISION), token=False, timeout=PATIENCE
        )
        cause = "the download failed on the way"
        if damaged:
            Path(damaged).unlink()
        bar = _bar_for(watch) if watch else None
        return Path(
            hub.hf_hub_download(
                REPOSITORY,
                FILE,
                revision=REVISION,
                token=False,
                force_download=bool(damaged),
                tqdm_class=bar,
            )
        )
    except StoppedError:
        raise
    except Exception as error:  # the library's own, its transports' and the disk's
        raise _unavailable(f"{cause} ({type(error).__name__})") from error


def _unavailable(cause: str) -> UnavailableError:
    return UnavailableError(
        f"The pretrained network could not be fetched: {cause}. Try again later, or "
        + _BY_HAND
        + "."
    )


def _bar_for(watch: Watch) -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            self.n += n or 0
            watch(FETCHING, min(self.n / SIZE, 1))

    return Bar
