import numpy as np
import pytest

from bonaface.faces.geometry import Face, crop, region_transform
from bonaface.visible.demo import genuine_frame

pytest.importorskip("torch", reason="needs the torch extra")


def test_a_batch_of_unlike_frames_gives_the_crops_of_one_at_a_time(monkeypatch):
    from bonaface.features import torch_crops

    monkeypatch.setattr(torch_crops, "BATCH_PIXELS", 2 * 640 * 480)
    pictures = [genuine_frame(seed)[:, : 500 if seed % 4 == 1 else 640] for seed in range(8)]
    faces = [
        Face.from_eyes(np.array([[290, 150], [290 + eyes, 160]]))
        for eyes in (15, 30, 60, 61, 62, 63, 90, 200)
    ]
    transforms = [region_transform(face, 0.5, 6.5, 5, 112) for face in faces]
    expected = np.array([crop(*pair, 112) for pair in zip(pictures, transforms, strict=True)], int)
    assert np.abs(torch_crops.crop_all(pictures, transforms, 112, "cpu:0").numpy() - expected).max() <= 3
