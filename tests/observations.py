"""Observations made by hand, for testing cues and decisions without a network."""

import numpy as np

from bonaface.cues.cue import Enrolments, Group
from bonaface.observations import Observation


def observation(features=None, faces=None, **fields):
    """`features` maps each name to its rows."""
    features = {name: np.array(rows, np.float32) for name, rows in (features or {}).items()}
    faces = len(next(iter(features.values()))) if faces is None else faces
    fields = {"close_ups": (False,) * faces, "camera": "640x480"} | fields
    boxes = tuple((number, 0, 9, 9) for number in range(faces))
    return Observation("clip", tuple(range(0, 10 * faces, 10)), boxes, features=features, **fields)


def place(number):
    """A unit vector that stands for a camera and light, and is unlike that of any other number."""
    return np.eye(8)[number]


def own(*observations):
    return Enrolments(Group(observations), Group(observations))


def site(*observations):
    return Enrolments(None, Group(observations))
