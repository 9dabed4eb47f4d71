"""Looking for the face where a dataset's authors found it."""

from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from bonaface.batch.jobs import Job
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.faces.detectors import load_detector, search_sides
from bonaface.faces.geometry import Face
from bonaface.media.frames import Frame
from bonaface.recipes.recipe import Recipe
from bonaface.visible.observing.inspection import Inspection, inspect
from bonaface.visible.observing.segments import Inspect


@dataclass(frozen=True)
class AnnotatedJob(Job):
    annotations: Annotations = field(default_factory=Annotations, hash=False)

    def upright(self, frames: list[Frame]) -> list[Frame]:
        return [*map(half_turn, frames)] if stored_upside_down(self.path, self.annotations) else frames

    def inspector(self, recipe: Recipe) -> Inspect:
        turn = stored_upside_down(self.path, self.annotations)
        return partial(inspect_annotated, recipe, self.annotations, turn)


def inspect_annotated(recipe: Recipe, annotations: Annotations, turn: bool, frame: Frame) -> Inspection:
    """The dataset says where the face is, and the detector gives its landmarks if it finds a face there.

    Otherwise mean landmarks stand in. A frame without an annotation is left to the detector alone.
    """
    frame = half_turn(frame) if turn else frame
    if (marked := marked_face(annotations, frame)) is None:
        return inspect(recipe, frame)
    there = [
        face
        for face in load_detector(recipe.detector)(frame.pixels, search_sides(recipe.features.search_side))
        if marked.coincides(face)
    ]
    return inspect(recipe, frame, there[:1] or [marked])


def marked_face(annotations: Annotations, frame: Frame) -> Face | None:
    """In pixels of the frame, which may be a reduced copy of the dataset's."""
    if (eyes := annotations.eyes(frame.index)) is not None:
        return Face.from_eyes(np.array(eyes)).scaled(1 / frame.scale)
    height, width = (round(side * frame.scale) for side in frame.pixels.shape[:2])
    box = annotations.box(frame.index, width, height)
    return None if box is None else Face.from_box(np.array(box)).scaled(1 / frame.scale)


def half_turn(frame: Frame) -> Frame:
    return replace(frame, pixels=np.ascontiguousarray(frame.pixels[::-1, ::-1]))


def stored_upside_down(path: Path, annotations: Annotations) -> bool:
    """Whether a video's frames still need half a turn once its rotation tag has been obeyed."""
    if not annotations.upside_down:
        return False
    from bonaface.media.videos import open_video

    with path.open("rb") as file, open_video(file, str(path)) as video:
        return annotations.needs_half_turn(video.rotation())
