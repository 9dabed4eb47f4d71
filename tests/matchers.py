"""A stand-in for a face recogniser. The mirror image of the demo's portrait is another person to it."""

import cv2
import numpy as np

from bonaface import Matcher


def lopsidedness(face):
    small = cv2.resize(face, (6, 6), interpolation=cv2.INTER_AREA).astype(float)
    return (small - small[:, ::-1]).ravel()


MATCHER = Matcher("lopsided", lopsidedness, 0.5)


def mirrored(frames):
    return [np.ascontiguousarray(frame[:, ::-1]) for frame in frames]
