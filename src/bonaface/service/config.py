"""What an operator chooses: the key, who may call from a browser, and the limits."""

import re
import secrets
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from bonaface.attempts import Rules
from bonaface.errors import InputError
from bonaface.machine import cores
from bonaface.media.frames import MAX_PIXELS
from bonaface.recipes.recipe import Recipe

MEGABYTE = 10**6
STRONG_KEY = 16  # characters
ORIGIN = re.compile(r"(https?)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?/?")
DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def default_workers() -> int:
    """Two a core, since each spends part of its time waiting for the detector or the network's threads."""
    return 2 * cores()


def default_challenges(recipe: Recipe) -> int:
    """A Haar cascade takes far longer over a frame than YuNet does, and DINOv2 over a verdict than the pair."""
    return (10 if recipe.detector == "yunet" and recipe.features.pair else 4) * cores()


@dataclass(frozen=True)
class ChallengeLimits:
    """So many challenges run `at_once`, or else as many as suit the models in use.

    Each sends at most `rate` frames a second. One ends after `silence` seconds without a frame, or after `seconds`
    divided by its pace.
    """

    at_once: int | None = None
    frame_bytes: int = MEGABYTE // 2
    frame_pixels: int = 1280 * 960
    rate: float = 60
    silence: float = 5
    seconds: float = 60


@dataclass(frozen=True)
class ServiceConfig:
    """`workers` presentations are judged at once while `queue` more wait. Any beyond those are refused.

    Pictures of over `small_picture` pixels also wait until those being judged have at most `pixels` in all.
    """

    key: str = field(repr=False)
    origins: tuple[str, ...] = ()
    max_upload: int = 64 * MEGABYTE
    upload_seconds: float = 60
    workers: int = field(default_factory=default_workers)
    queue: int = 64
    pixels: int = MAX_PIXELS
    small_picture: int = 2048 * 2048
    attempts: Rules = field(default_factory=Rules)
    challenges: ChallengeLimits = field(default_factory=ChallengeLimits)
    research: bool = False
    """Whether a recipe that is for research alone may be served."""
    keep_days: int = 0
    trail_key: str | None = field(default=None, repr=False)
    """What kept decisions are encrypted under, if that is not the API key."""
    spectral_sha256: str | None = None
    """That of the model which judges multispectral captures, for the record of each decision."""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]+", self.key):
            raise InputError("the API key must be ASCII letters, digits or punctuation, with no spaces")
        if self.keep_days and len(self.trail_key or self.key) < STRONG_KEY:
            raise InputError(
                f"to keep decisions, BONAFACE_TRAIL_KEY or else the API key needs at least {STRONG_KEY} characters"
            )
        object.__setattr__(self, "origins", tuple(map(_as_browsers_send, self.origins)))


def _as_browsers_send(origin: str) -> str:
    if not (match := ORIGIN.fullmatch(origin.strip().lower())):
        raise InputError(f"{origin!r} is not an origin; name each one, as in https://login.example.com")
    scheme, host, port = match.groups("")
    return f"{scheme}://{host}{'' if port == DEFAULT_PORTS[scheme] else port}"


def key_file() -> Path:
    return platformdirs.user_data_path("bonaface") / "api-key"


def saved_key() -> str:
    """This user's key, which the first call makes. Only they can read its file."""
    path = key_file()
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            draft = Path(scratch) / path.name
            draft.touch(mode=0o600)
            draft.write_text(secrets.token_urlsafe(32) + "\n", "ascii")
            with suppress(FileExistsError):  # Of two servers that start together, the first one's key stands.
                path.hardlink_to(draft)
    return path.read_text("ascii", errors="replace").strip()
