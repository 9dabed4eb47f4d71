"""Cutting regions from many frames at once, on the device that will encode them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from bonaface.faces.geometry import oversampling
from bonaface.features.torch_networks import find_device, torch

BATCH_PIXELS = 64 * 640 * 480  # of whole frames in one pass, which bounds its memory


def crop_all(pictures: Sequence[np.ndarray], transforms: Sequence[np.ndarray], size: int, device: str) -> Any:
    """`geometry.crop` for each picture, as a uint8 tensor of shape (n, size, size, 3)."""
    target, alike = find_device(device), defaultdict(list)
    for place, (picture, transform) in enumerate(zip(pictures, transforms, strict=True)):
        alike[picture.shape[0], picture.shape[1], oversampling(transform)].append(place)
    crops = torch.empty((len(pictures), size, size, 3), dtype=torch.uint8, device=target)
    for (height, width, over), places in alike.items():
        # PyTorch's coordinates run from -1 to 1 across an image, where ours count the centres of pixels.
        from_crop = np.array([[size / 2, 0, (size - 1) / 2], [0, size / 2, (size - 1) / 2], [0, 0, 1]])
        to_frame = np.array([[2 / width, 0, 1 / width - 1], [0, 2 / height, 1 / height - 1]])
        step = max(BATCH_PIXELS // (height * width), 1)
        for chosen in (places[start : start + step] for start in range(0, len(places), step)):
            maps = np.array(
                [to_frame @ np.vstack([transforms[place], (0, 0, 1)]) @ from_crop for place in chosen]
            )
            frames = torch.from_numpy(np.stack([pictures[place] for place in chosen])).to(target)
            # Single precision: in half, a coordinate in a large frame is off by a pixel.
            grid = torch.nn.functional.affine_grid(
                torch.from_numpy(maps).float().to(target), [len(chosen), 3, size * over, size * over], False
            )
            fine = torch.nn.functional.grid_sample(
                frames.permute(0, 3, 1, 2).float(), grid, padding_mode="border", align_corners=False
            )
            crops[chosen] = torch.nn.functional.avg_pool2d(fine, over).round().byte().permute(0, 2, 3, 1)
    return crops
