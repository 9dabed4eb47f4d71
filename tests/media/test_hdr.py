"""Simulated HDR: an ordinary picture, placed in the wider range by the forward equations of BT.2100 and BT.2408."""

import av
import numpy as np
import pillow_heif
import pytest

from bonaface.media import hdr
from bonaface.media.presentations import open_presentation
from bonaface.visible.demo import genuine_frame

TO_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
PICTURE = (genuine_frame(0)[::4, ::4] * 0.85).astype(np.uint8)  # All of it is below the knee.


def signal(picture, transfer):
    nits = 203 * (picture / 255) ** 2.4 @ TO_2020.T + 1e-9
    if transfer == hdr.PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        levels = ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    else:
        scene = nits / 1000 / (nits @ [0.2627, 0.678, 0.0593] / 1000)[..., None] ** (0.2 / 1.2)
        upper = 0.17883277 * np.log(np.maximum(12 * scene, 1) - 0.28466892) + 0.55991073
        levels = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return np.round(65535 * levels).astype(np.uint16)


def write_hevc(path, pixels, transfer):
    with av.open(path, "w") as container:
        stream = container.add_stream("libx265", 25, {"x265-params": "log-level=0:lossless=1"})
        encoder = stream.codec_context
        encoder.height, encoder.width = pixels.shape[:2]
        encoder.pix_fmt, encoder.color_trc = "yuv420p10le", transfer
        encoder.colorspace = encoder.color_primaries = 9
        picture = av.VideoFrame.from_ndarray(pixels, format="rgb48le")
        container.mux(stream.encode(picture.reformat(format="yuv420p10le", dst_colorspace="bt2020")))
        container.mux(stream.encode())


def write_heic(path, pixels, transfer):
    colours = {"transfer_characteristics": transfer, "color_primaries": 9, "matrix_coefficients": 9}
    pillow_heif.from_bytes("RGB;16", pixels.shape[1::-1], pixels.tobytes()).save(path, quality=-1, **colours)


@pytest.mark.parametrize("transfer", hdr.TRANSFERS)
@pytest.mark.parametrize(("name", "write"), [("phone.mov", write_hevc), ("camera.heic", write_heic)])
def test_an_hdr_file_gives_the_picture_that_an_ordinary_one_would(name, write, transfer, tmp_path):
    write(tmp_path / name, stored := signal(PICTURE, transfer), transfer)
    with open_presentation(tmp_path / name) as presentation:
        (frame,) = presentation.read([0])
    assert np.abs(frame.pixels - PICTURE.astype(float)).mean() < 3 < np.abs(stored / 257 - PICTURE).mean() / 4


@pytest.mark.parametrize(("transfer", "white"), [(hdr.HLG, 0.75), (hdr.PQ, 0.58)])
def test_highlights_are_compressed_and_not_clipped(transfer, white):
    """`white` is the signal that BT.2408 gives for a sheet of paper."""
    levels = np.array([0, white, white + 0.05, white + 0.1, 1])
    greys = np.repeat(65535 * levels, 3).astype(np.uint16).reshape(1, -1, 3)
    black, paper, brighter, brightest, peak = hdr.tone_mapped(greys, transfer, 9)[0, :, 1]
    assert black == 0 and 230 < paper < brighter < brightest < peak
