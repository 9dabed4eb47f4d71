import subprocess
import sys
from unittest.mock import Mock

import av
import numpy as np
import pytest

from bonaface.errors import LimitError, MediaError
from bonaface.media.presentations import open_presentation
from tests.captures import attack_clip, genuine_clip, write_video

COUNT = 60
NUMBERED = [np.full((64, 96, 3), 4 * number, np.uint8) for number in range(COUNT)]
KINDS = {
    "one-key-frame.mp4": {},
    "many-key-frames.mov": {"options": {"g": "7"}},
    "open-groups.mp4": {"options": {"x264-params": "open-gop=1:keyint=9:bframes=3"}},
    "clip.mkv": {"options": {"g": "12"}},
    "clip.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "reordered.avi": {},
    "hevc-10-bit.mp4": {
        "codec": "libx265",
        "pixels": "yuv420p10le",
        "options": {"x265-params": "log-level=0"},
    },
    "variable-rate.mp4": {"milliseconds": [number**2 + 10 * number for number in range(COUNT)]},
    "no-duration.webm": {"codec": "libvpx", "muxer": {"live": "1"}, "options": {"g": "16", "cpu-used": "16"}},
}


@pytest.mark.parametrize("name", KINDS)
def test_the_frames_asked_for_are_the_frames_read(name, tmp_path):
    with open_presentation(write_video(tmp_path / name, NUMBERED, **KINDS[name])) as video:
        assert video.length == COUNT
        for wanted in (video.spread(6), [3, 4, 5, 30, 58, 59], range(COUNT)):
            levels = [frame.pixels.mean() / 4 for frame in video.read(wanted)]
            assert levels == pytest.approx(list(wanted), abs=0.75)


@pytest.mark.parametrize(
    "name", ["one-key-frame.mp4", "hevc-10-bit.mp4", "variable-rate.mp4", "no-duration.webm"]
)
def test_the_verdict_does_not_depend_on_the_format(name, alice, tmp_path):
    for frames, verdict in ((genuine_clip(3, seed=20), "live"), (attack_clip(3), "attack")):
        assert alice.verify("alice", write_video(tmp_path / name, frames, **KINDS[name])).verdict == verdict


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_rotation_metadata_is_obeyed(rotation, mirrored, tmp_path):
    upright = genuine_clip(2)
    stored = [np.rot90(frame[:, ::-1] if mirrored else frame, -rotation // 90) for frame in upright]
    with open_presentation(
        write_video(tmp_path / "phone.mov", stored, rotation=rotation, mirrored=mirrored).read_bytes()
    ) as video:
        assert np.abs(next(video.read([0])).pixels - upright[0].astype(int)).mean() < 8


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("clip.mp4", {}),
        ("index-first.mp4", {"muxer": {"movflags": "faststart"}}),
        ("clip.mkv", {}),
        ("clip.avi", KINDS["clip.avi"]),
    ],
)
def test_half_a_video_is_not_judged_for_the_whole(name, settings, tmp_path):
    noise = list(np.random.default_rng(0).integers(256, size=(COUNT, 64, 96, 3), dtype=np.uint8))
    content = write_video(tmp_path / name, noise, **settings).read_bytes()
    with (
        pytest.raises(MediaError, match=r"cut short|not a whole"),
        open_presentation(content[: len(content) // 2]),
    ):
        pass


@pytest.mark.parametrize(
    "playlist", ["ffconcat version 1.0\nfile real.mp4\n", "#EXTM3U\n#EXTINF:2,\nreal.mp4\n#EXT-X-ENDLIST\n"]
)
def test_a_playlist_is_not_followed(playlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "real.mp4", NUMBERED)
    (tmp_path / "list.mp4").write_text(playlist)
    with pytest.raises(MediaError, match="not a whole"), open_presentation("list.mp4"):
        pass


@pytest.mark.parametrize("muxer", [{}, {"live": "1"}])
def test_an_overlong_video_is_refused(muxer, tmp_path):
    path = write_video(tmp_path / "long.mkv", NUMBERED[:3], milliseconds=[0, 40, 31 * 60_000], muxer=muxer)
    with pytest.raises(LimitError, match="30 minutes"), open_presentation(path):
        pass


def test_a_short_video_may_start_late(tmp_path):
    path = write_video(tmp_path / "late.mkv", NUMBERED[:3], milliseconds=[3_600_000, 3_600_040, 3_600_080])
    with open_presentation(path) as video:
        assert [frame.index for frame in video.read(video.spread(6))] == [0, 1, 2]


@pytest.mark.parametrize("group", [7, 11, 48])
def test_key_frames_never_open_a_gap_of_a_quarter(group, tmp_path):
    path = write_video(tmp_path / "clip.mp4", NUMBERED[:1] * 300, options={"g": str(group)})
    with open_presentation(path) as video:
        assert np.diff([-1, *video.spread(6), 300]).max() < 75


def test_a_tag_that_is_not_utf8_does_not_matter(tmp_path):
    content = write_video(tmp_path / "clip.mp4", NUMBERED[:3]).read_bytes()
    assert b"VideoHandler" in content
    with open_presentation(content.replace(b"VideoHandler", b"Vid\xe9oHandler")) as video:
        assert video.length == 3


def moving(count=COUNT):
    """Frames that differ by motion, so that an encoder predicts each from the last."""
    texture = (
        np.random.default_rng(0).integers(256, size=(16, 40, 3), dtype=np.uint8).repeat(8, 0).repeat(8, 1)
    )
    return [np.roll(texture, 2 * number, axis=1) for number in range(count)]


def without_first_packets(source, target, count, *, hidden=False):
    """`hidden` keeps them, before the time 0, as trimming without encoding does."""
    with av.open(source) as whole, av.open(target, "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        packets = [packet for packet in whole.demux() if packet.size]
        shift = packets[count].pts if hidden else 0
        for packet in packets if hidden else packets[count:]:
            packet.pts, packet.dts = packet.pts - shift, None if packet.dts is None else packet.dts - shift
            packet.stream = stream
            cut.mux(packet)
    return target


@pytest.mark.parametrize(("suffix", "hidden"), [("mp4", False), ("mp4", True), ("mkv", False)])
@pytest.mark.parametrize("dropped", [0, 5, 20])
@pytest.mark.parametrize("settings", ["intra-refresh=1:bframes=0", "bframes=0", "open-gop=1:bframes=3"])
def test_the_frames_are_those_that_a_player_shows(settings, dropped, suffix, hidden, tmp_path):
    options = {"x264-params": f"keyint=20:scenecut=0:{settings}"}
    whole = write_video(tmp_path / f"whole.{suffix}", moving(100), options=options)
    path = without_first_packets(whole, tmp_path / f"cut.{suffix}", dropped, hidden=hidden)
    with av.open(path) as player:
        shown = [picture.to_ndarray(format="rgb24", interpolation="AREA") for picture in player.decode()]
    assert len(shown) >= 50
    with open_presentation(path) as video:
        assert video.length == len(shown)
        for wanted in (video.spread(6), [21, 22, 45], [0, len(shown) - 1]):
            same = [np.array_equal(frame.pixels, shown[frame.index]) for frame in video.read(wanted)]
            assert same == [True] * len(wanted)


def test_a_video_that_starts_before_its_first_key_frame_reads_the_same_each_time(tmp_path):
    whole = write_video(tmp_path / "whole.mp4", moving(), codec="mpeg4", options={"g": "20"})
    with open_presentation(without_first_packets(whole, tmp_path / "cut.mp4", 5)) as video:
        once, twice = ([frame.pixels for frame in video.read([0, 3, 40])] for _ in range(2))
    assert np.array_equal(once, twice)


@pytest.mark.parametrize(("name", "cost"), [("clip.mp4", 3), ("clip.avi", 43)])
def test_a_frame_costs_all_those_since_the_last_that_can_be_sought(name, cost, tmp_path):
    options = {"x264-params": "keyint=20:scenecut=0:bframes=0"}
    with open_presentation(write_video(tmp_path / name, moving(), options=options)) as video:
        assert video.cost(42) == cost


def test_a_lack_of_memory_is_that_videos_error(tmp_path, monkeypatch):
    monkeypatch.setattr("bonaface.media.videos.reduction", Mock(side_effect=MemoryError))
    path = write_video(tmp_path / "clip.mp4", NUMBERED[:3])
    with open_presentation(path) as video, pytest.raises(LimitError, match="memory"):
        list(video.read([0]))


def test_an_avi_that_was_written_to_a_pipe_is_read(tmp_path):
    content = bytearray(write_video(tmp_path / "clip.avi", NUMBERED, **KINDS["clip.avi"]).read_bytes())
    count = content.index(b"strh") + 40
    content[count : count + 4] = (2**30).to_bytes(4, "little")
    with open_presentation(bytes(content)) as video:
        assert video.length == COUNT


FORKING = """
import multiprocessing, sys
from bonaface import machine
from bonaface.media.presentations import open_presentation

def read():
    with open_presentation(sys.argv[1]) as video:
        frames = len(list(video.read([0, 5])))
    return frames, all(machine.parallel_map(bool, [1, 2]))

read()
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.apply_async(read).get(30))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_process_reads_videos_and_has_threads_of_its_own(tmp_path):
    path = write_video(tmp_path / "clip.mp4", [np.zeros((480, 640, 3), np.uint8)] * 6)
    assert subprocess.check_output([sys.executable, "-c", FORKING, path], text=True) == "2 True\n"
