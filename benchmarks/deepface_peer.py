"""Times DeepFace for `benchmarks.speed`, in an environment of its own: a request a line in, seconds out."""

import json
import sys
import time

import cv2
from deepface import DeepFace


def faces_in(picture, detector):
    return DeepFace.extract_faces(
        picture, detector_backend=detector, anti_spoofing=True, enforce_detection=False
    )


def judge(path, detector):
    if path.endswith(".jpg"):
        return [faces_in(path, detector)]
    video, faces, number = cv2.VideoCapture(path), [], 0
    while video.grab():
        if number % 10 == 0:
            faces.append(faces_in(video.retrieve()[1], detector))
        number += 1
    return faces


answers, sys.stdout = sys.stdout, sys.stderr
for line in sys.stdin:
    start = time.perf_counter()
    assert "is_real" in judge(*json.loads(line))[0][0]
    print(time.perf_counter() - start, file=answers, flush=True)
