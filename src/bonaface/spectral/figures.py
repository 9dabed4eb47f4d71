"""Pictures of signatures and of the skin map."""

import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bonaface.errors import InputError
from bonaface.manifests import write_atomically
from bonaface.outputs import PICTURE, PICTURE_METADATA, require_replaceable
from bonaface.results import Result
from bonaface.spectral.alignment import SIDE
from bonaface.spectral.captures import SpectralFace
from bonaface.spectral.model import SpectralModel

MAX_LEGEND = 10
SKIN, NOT_SKIN = (0.0, 0.45, 0.7), (0.9, 0.35, 0.0)  # Blue and orange, which colour-blind eyes tell apart.


def signature_figure(faces: Mapping[str, SpectralFace]) -> Figure:
    """A line for each face, under its label."""
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    found = {label: face for label, face in faces.items() if face.signature is not None}
    lines = [axes.plot(face.wavelengths, np.asarray(face.signature), ".-")[0] for face in found.values()]
    axes.set(xlabel="Wavelength (nm)", ylabel="Mean of the face")
    if 0 < len(lines) <= MAX_LEGEND:
        for text in axes.legend(lines, list(found), fontsize=8).get_texts():
            text.set_parse_math(False)
    return figure


def skin_figure(model: SpectralModel, face: SpectralFace, result: Result) -> Figure | None:
    """The face beside its skin map, in which pixels that do not count are pale. None if there is no face."""
    finding, image = model.explain(face), face.image
    if finding is None or image is None:
        return None
    colours = np.where(finding.skin[..., None], SKIN, NOT_SKIN)
    figure = Figure(figsize=(7, 4), layout="constrained")
    left, right = figure.subplots(1, 2, subplot_kw={"xticks": [], "yticks": []})
    left.imshow(image)
    left.set_title(f"{result.verdict} {' '.join(result.reasons)}")
    left.set_xlabel(f"Distance from skin: {finding.distance:.2f} of its limit")
    right.imshow(np.dstack([colours, np.where(finding.counted, 1.0, 0.3)]), extent=(0, SIDE, SIDE, 0))
    right.set_title("Skin (blue), not skin (orange)")
    right.set_xlabel(f"Share that is not skin: {finding.foreign:.2f} of its limit")
    return figure


def save_figure(figure: Figure, path: Path) -> None:
    """In the format that the file's suffix names."""
    if (kind := path.suffix[1:].lower()) not in PICTURE_METADATA:
        raise InputError(f"{path}: name a .png, .svg or .pdf file")
    require_replaceable(path, PICTURE)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=120, metadata=PICTURE_METADATA[kind])
    write_atomically(path, picture.getvalue())
