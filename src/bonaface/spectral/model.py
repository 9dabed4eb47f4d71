"""A trained detector for one camera: its verdicts, and its file."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from bonaface.errors import InputError, MediaError, ModelError
from bonaface.manifests.writing import write_atomically
from bonaface.media.cubes.reading import CubeSource
from bonaface.media.cubes.wavelengths import difference
from bonaface.outputs import SPECTRAL_MODEL, require_replaceable
from bonaface.results import Reason, Result, Verdict
from bonaface.spectral.captures import CaptureReader, SpectralFace
from bonaface.spectral.linear import LinearDetector
from bonaface.spectral.methods import ONE_CLASS, Method
from bonaface.spectral.one_class import Finding, OneClassDetector
from bonaface.spectral.population import Population
from bonaface.spectral.uniformity import Uniformity

FORMAT, VERSION = "bonaface spectral model", 3
MAX_FILE_BYTES = 256 * 1024**2
# Clipping bends a spectrum, so a low score with this much of it says nothing against the person.
EXCUSING_CLIPPED = 0.05

type SpectralDetector = OneClassDetector | LinearDetector


@dataclass(frozen=True, eq=False)
class SpectralModel:
    """Made by `train` or `load`. It never changes, and may be shared between threads.

    `references` names those that it was trained with, of "dark" and "white".
    """

    method: Method
    wavelengths: np.ndarray
    references: tuple[str, ...]
    detector: SpectralDetector

    def verify(self, capture: CubeSource, reader: CaptureReader | None = None) -> Result:
        """Judge one capture. One whose bands are not the model's is a `MediaError`."""
        return self.judge(self.face(capture, reader))

    def face(self, capture: CubeSource, reader: CaptureReader | None = None) -> SpectralFace:
        """Read a capture, and check that it was taken as the training captures were."""
        reader = reader or CaptureReader()
        if tuple(reader.references) != self.references:
            wanted = " and ".join(f"--{kind}" for kind in self.references) or "neither --dark nor --white"
            raise InputError(
                f"the model was trained with {wanted}: give it the same references, and no other"
            )
        cube = reader.read(capture)
        if fault := difference(self.wavelengths, cube.wavelengths):
            raise MediaError(f"{cube.name}: its bands are not the model's: {fault}")
        return reader.face(cube)

    def judge(self, face: SpectralFace) -> Result:
        """Judge what `face` returned."""
        return self.decide(
            face, None if face.bands is None else self.method.features(face.bands, self.wavelengths)
        )

    def decide(self, face: SpectralFace, features: np.ndarray | None) -> Result:
        """The verdict from features that are already measured."""
        threshold = self.detector.threshold
        score, reason = math.nan, face.fault or Reason.NO_FACE
        if features is not None and not face.fault:
            if isinstance(self.detector, LinearDetector):
                score, reason = self.detector.score(features), Reason.LOW_SCORE
            else:
                finding = self.detector.examine(features)
                score, reason = finding.score, finding.reason
        if score < threshold and face.clipped > EXCUSING_CLIPPED:
            score, reason = math.nan, Reason.GLARE
        result = partial(Result, media=face.name, threshold=threshold, reasons=(reason,))
        if not math.isfinite(score):
            return result(verdict=Verdict.RETRY, score=None, frames_skipped=1)
        scored = partial(result, score=score, frames_used=1)
        if score >= threshold:
            return scored(verdict=Verdict.LIVE, reasons=(), frame=0, box=face.box, image=face.image)
        if reason is Reason.UNFAMILIAR:
            return scored(verdict=Verdict.RETRY, refused_image=face.image)
        return scored(verdict=Verdict.ATTACK, frame=0, box=face.box, refused_image=face.image)

    def explain(self, face: SpectralFace) -> Finding | None:
        """The skin map and the two measures behind a score, or None if there is no face."""
        if not isinstance(self.detector, OneClassDetector):
            raise InputError(f"only a {ONE_CLASS} model has a skin map, and this one is {self.method.name}")
        if face.bands is None:
            return None
        return self.detector.examine(self.method.features(face.bands, self.wavelengths))

    def save(self, path: str | Path) -> None:
        """Write JSON, which holds statistics of the training set and no capture. Only a model is replaced."""
        require_replaceable(path, SPECTRAL_MODEL)
        model = json.loads(json.dumps(asdict(self), default=np.ndarray.tolist, allow_nan=False))
        document = {"format": FORMAT, "version": VERSION, "sha256": _digest(model), "model": model}
        write_atomically(path, json.dumps(document, separators=(",", ":")) + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        try:
            with Path(path).open("rb") as file:
                document = json.loads(file.read(MAX_FILE_BYTES))
            if document["format"] == FORMAT and document["version"] > VERSION:
                raise ModelError(f"{path}: the model is from a newer release of bonaface: upgrade to use it")
            if document["format"] != FORMAT or document["sha256"] != _digest(document["model"]):
                raise ValueError("the checksum differs")
            return cls._from_json(document["model"])
        except OSError as error:
            raise ModelError(f"{path}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise ModelError(f"{path}: the file is damaged, or is not a spectral model") from error

    @classmethod
    def _from_json(cls, model: dict[str, Any]) -> Self:
        fields = _with_arrays(model["detector"])
        detector: SpectralDetector
        if model["method"]["name"] == ONE_CLASS:
            population, uniformity = (_with_arrays(fields.pop(part)) for part in ("population", "uniformity"))
            population.setdefault(
                "tone_range", "version 2" if population.pop("layered", False) else "version 1"
            )
            detector = OneClassDetector(Population(**population), Uniformity(**uniformity), **fields)
        else:
            detector = LinearDetector(**fields)
        method = Method.named(**_with_arrays(model["method"]))
        return cls(method, np.array(model["wavelengths"]), tuple(model["references"]), detector)


def _with_arrays(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: np.array(value) if isinstance(value, list) else value for name, value in fields.items()}


def _digest(model: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(model, sort_keys=True).encode()).hexdigest()
