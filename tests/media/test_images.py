import io
import struct
import subprocess
import sys
import zlib
from unittest.mock import Mock

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bonaface.errors import LimitError, MediaError
from bonaface.media.presentations import open_presentation
from bonaface.visible.demo import genuine_frame
from tests.captures import encode, write_video

FRAME = genuine_frame(50)
T = Image.Transpose
# How a camera stores an upright picture under each EXIF orientation.
STORED = {2: T.FLIP_LEFT_RIGHT, 3: T.ROTATE_180, 4: T.FLIP_TOP_BOTTOM, 5: T.TRANSPOSE, 6: T.ROTATE_90}
STORED |= {7: T.TRANSVERSE, 8: T.ROTATE_270}


def first_frame(media):
    with open_presentation(media) as presentation:
        return next(presentation.read([0]))


def oriented(orientation, format="JPEG", frame=FRAME):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(Image.fromarray(frame).transpose(STORED[orientation]), format, exif=exif.tobytes())


def heic(make):
    pillow_heif.register_heif_opener()
    return make()


FORMS = {
    **{name: lambda name=name: encode(FRAME, name) for name in ("JPEG", "PNG", "WEBP", "BMP", "TIFF")},
    "RGBA": lambda: encode(Image.fromarray(FRAME).convert("RGBA"), "PNG"),
    "palette": lambda: encode(Image.fromarray(FRAME).quantize(), "PNG"),
    **{f"JPEG {n}": lambda n=n: oriented(n) for n in STORED},
    **{f"{name} 6": lambda name=name: oriented(6, name) for name in ("PNG", "WEBP", "TIFF")},
    "HEIC": lambda: heic(lambda: encode(FRAME, "HEIF")),
    "HEIC 6": lambda: heic(lambda: oriented(6, "HEIF")),
    "CMYK": lambda: encode(Image.fromarray(FRAME).convert("CMYK")),
    "progressive": lambda: encode(FRAME, progressive=True),
    "16-bit PNG": lambda: cv2.imencode(".png", FRAME[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
    "16-bit TIFF": lambda: cv2.imencode(".tif", FRAME[..., ::-1].astype(np.uint16) * 257)[1].tobytes(),
    "file object": lambda: io.BytesIO(encode(FRAME)),
    "RGBA array": lambda: cv2.cvtColor(FRAME, cv2.COLOR_RGB2RGBA),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_picture_and_verdict(form, alice):
    media = FORMS[form]()
    assert np.abs(first_frame(media).pixels - FRAME.astype(int)).mean() < 10
    assert alice.verify("alice", media).verdict == "live"


def test_grey_reads_alike_in_8_and_16_bits_and_as_an_array():
    grey = cv2.cvtColor(FRAME, cv2.COLOR_RGB2GRAY)
    for media in (encode(grey, "PNG"), encode(grey.astype(np.uint16) * 257, "PNG"), grey, grey[..., None]):
        assert (first_frame(media).pixels == grey[..., None]).all()


@pytest.mark.parametrize("name", ["IMG.JPG", "really-a-jpeg.png", "really-a-jpeg.mp4", "à la porte 2"])
def test_the_name_does_not_matter(name, tmp_path):
    (tmp_path / name).write_bytes(encode(FRAME))
    assert (first_frame(tmp_path / name).pixels == first_frame(encode(FRAME)).pixels).all()


def test_a_large_photo_is_reduced_but_its_box_is_not(alice):
    large = cv2.resize(FRAME, None, fx=6, fy=6)
    assert first_frame(encode(large)).pixels.shape == (720, 960, 3)
    expected = 6 * np.array(alice.verify("alice", FRAME).box)
    for media in (large, encode(large), oriented(6, frame=large)):
        assert alice.verify("alice", media).box == pytest.approx(expected, abs=40)


def test_a_folder_is_read_in_natural_order_without_its_stray_files(tmp_path):
    for number in (10, 2, 1):
        (tmp_path / f"frame{number}.PNG").write_bytes(encode(np.full((8, 8, 3), number, np.uint8), "PNG"))
    for stray in (".DS_Store", "Thumbs.db", "._frame1.PNG", "notes.txt"):
        (tmp_path / stray).write_bytes(b"\0\1")
    with open_presentation(tmp_path) as clip:
        assert [frame.pixels[0, 0, 0] for frame in clip.read(range(clip.length))] == [1, 2, 10]


@pytest.mark.parametrize(
    ("media", "message"),
    [
        (b"", "empty"),
        (b"just some text", "not a whole JPEG"),
        (encode(FRAME)[:9000], "cut short"),
        (encode(FRAME, "PNG")[:9000], "cut short"),
        ("no/such/file.jpg", "No such file"),
        (FRAME / 255, "uint8 RGB"),
        (np.full((9, 9, 3), np.nan), "uint8 RGB"),
        (FRAME.transpose(2, 0, 1), "height, width, 3"),
        (FRAME[:0], "uint8 RGB"),
        ([], "no frames"),
        (None, "must be a path"),
        (io.StringIO("text"), "binary file"),
    ],
    ids=lambda value: value if isinstance(value, str) else type(value).__name__,
)
def test_bad_input_is_an_error_that_names_the_cause(media, message):
    with pytest.raises(MediaError, match=message):
        first_frame(media)


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = bytearray(encode(FRAME, "PNG"))
    png[16:24] = struct.pack(">II", side, side)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(LimitError, match="120 megapixels"):
        first_frame(bytes(png))


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "BMP", "TIFF"]), st.integers(0, 200), st.binary(max_size=8))
def test_damage_gives_a_frame_or_a_media_error(format, place, junk):
    content = encode(FRAME[:32, :32], format)
    try:
        frame = first_frame(content[:place] + junk + content[place + len(junk) :])
    except MediaError as error:
        assert "\n" not in str(error)
    else:
        assert (frame.pixels.dtype, frame.pixels.shape[2]) == (np.uint8, 3)


def test_twelve_bits_in_sixteen_are_not_darkness():
    grey = cv2.cvtColor(FRAME, cv2.COLOR_RGB2GRAY)
    assert (first_frame(encode(grey.astype(np.uint16) * 16, "PNG")).pixels == grey[..., None]).all()


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF"])
def test_the_first_of_several_pictures_does_not_speak_for_the_rest(format):
    with pytest.raises(MediaError, match="several pictures"):
        first_frame(encode(FRAME, format, save_all=True, append_images=[Image.fromarray(FRAME // 2)]))


@pytest.mark.parametrize("name", ["door.mp4", "door.MOV", "other.webm", "door.3gp", "door.mp4.part", "door"])
def test_no_photo_speaks_for_a_video_beside_it(name, tmp_path):
    (tmp_path / "door.jpg").write_bytes(encode(FRAME))
    write_video(tmp_path / "clip.mp4", [FRAME]).rename(tmp_path / name)
    with pytest.raises(MediaError, match="each video"):
        first_frame(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_limits_hold_under_a_memory_cap(tmp_path):
    Image.new("1", (13_000, 13_000)).save(tmp_path / "huge.png")
    script = f"""
import resource
from bonaface.errors import LimitError
from bonaface.media.presentations import open_presentation
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 450 * 2**20,) * 2)
endless = type("Pipe", (), dict(read=lambda self, size: bytes(size)))()
for media in ({str(tmp_path / "huge.png")!r}, endless):
    try:
        open_presentation(media).__enter__()
    except LimitError:
        print("refused")
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["refused"] * 2


def exif_of(*fields):
    """Each field is a tag, a TIFF type, a count and four bytes."""
    entries = b"".join(struct.pack("<HHI4s", *field) for field in fields)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(fields)) + entries + bytes(4)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "fields",
    [
        [(0x0112, 3, 1, b"\6"), (0x011A, 2, 3, b"72")],
        [(0x0112, 3, 1, b"\6"), (0x0128, 2, 2, b"2")],
        [(0x0112, 3, 1, b"\6"), (0x0213, 9, 1, b"\xff" * 4)],
        [(0x0112, 1, 1, b"\6")],
        [(0x0112, 2, 2, b"6")],
    ],
    ids=["text for a ratio", "text for a number", "negative", "orientation as a byte", "orientation as text"],
)
def test_a_mistyped_exif_field_does_not_keep_a_photo_from_being_upright(fields, format):
    photo = encode(Image.fromarray(FRAME).transpose(STORED[6]), format, exif=exif_of(*fields))
    assert np.abs(first_frame(photo).pixels - FRAME.astype(int)).mean() < 10


@pytest.mark.parametrize(
    "fault", [MemoryError(), struct.error("two\nlines"), TypeError(), KeyError(1)], ids=repr
)
def test_any_failure_of_a_decoder_is_that_files_error(fault, monkeypatch):
    photo = encode(FRAME)
    monkeypatch.setattr("PIL.ImageFile.ImageFile.load", Mock(side_effect=fault))
    with pytest.raises(MediaError, match=r"\A<media>: .*\Z"):
        first_frame(photo)


def test_a_pipe_that_breaks_is_that_files_error():
    with pytest.raises(MediaError, match="Input/output"):
        first_frame(Mock(spec=["read"], read=Mock(side_effect=OSError(5, "Input/output error"))))


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA"])
def test_a_large_picture_of_any_mode_is_reduced_without_seams(mode):
    large = Image.fromarray(FRAME).resize((2001, 1503)).convert(mode)
    frame = first_frame(encode(large, "PNG", compress_level=0))
    assert frame.scale == 2
    assert np.array_equal(frame.pixels, large.convert("RGB").reduce(2))


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's cap on memory")
def test_a_large_picture_is_in_memory_only_once(tmp_path):
    Image.new("LA", (8000, 6000)).save(tmp_path / "large.png", compress_level=1)  # 192 MB in Pillow
    script = f"""
import resource
from bonaface.media.presentations import read_still
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 290 * 2**20,) * 2)
print(read_still({str(tmp_path / "large.png")!r}).pixels.shape)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(750, 1000, 3)\n"
