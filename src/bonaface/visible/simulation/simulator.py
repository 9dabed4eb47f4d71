"""Numbered simulations of one presentation."""

from collections.abc import Sequence

import numpy as np

from bonaface.faces.geometry import FaceImage
from bonaface.machine import parallel_map
from bonaface.visible.simulation.canvas import Canvas
from bonaface.visible.simulation.media import reproduce
from bonaface.visible.simulation.recaptures import held_up
from bonaface.visible.simulation.sensor import Sensor
from bonaface.visible.simulation.variations import another_day, gesture

STRENGTH = (0.7, 1.4)  # of the artefacts of a picture that fills the frame, which has nothing else to show


class Simulator:
    """The same seed and number always give the same simulations. Threads may share one."""

    def __init__(self, images: Sequence[FaceImage], resolution: int, seed: int, monochrome: bool) -> None:
        canvas = Canvas(resolution, np.random.default_rng(seed))

        def scene(image: FaceImage) -> tuple[Sensor, np.ndarray]:
            return Sensor.behind(canvas, canvas.lift(*image), monochrome)

        self._scenes = list(parallel_map(scene, images))
        self._resolution, self._seed = resolution, seed

    def __call__(self, number: int) -> list[FaceImage]:
        """The person on another day, a picture of them that is held up, and one that fills the frame."""
        canvas = Canvas(self._resolution, np.random.default_rng([self._seed, number]))
        sensor, picture = self._scenes[number % len(self._scenes)]
        day = another_day(canvas, picture)
        scenes = (
            gesture(canvas, day),
            held_up(canvas, picture),
            reproduce(canvas, day, canvas.rng.uniform(*STRENGTH)),
        )
        return [sensor.film(canvas, scene) for scene in scenes]
