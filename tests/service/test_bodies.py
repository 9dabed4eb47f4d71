import base64
import json

from benchmarks.service import jpeg
from bonaface.visible.demo import genuine_frame
from tests.service.serving import LIVE, VERIFY, bearer, bodies, in_base64, write_video

TEXT = in_base64(LIVE)


def typed(content, kind="application/json"):
    return {"content": content, "headers": {"Content-Type": kind}}


def test_every_way_to_send_a_picture_gives_one_result(client):
    ways = [
        *bodies(LIVE),
        typed(LIVE, "image/jpeg"),
        typed(LIVE + bytes(2_000_000), "application/x-www-form-urlencoded"),  # as from curl, and spooled
        {"json": {"media": TEXT}},
        {"json": {"media": f"data:image/jpeg;base64,{TEXT}"}},
        {"json": {"media": base64.encodebytes(LIVE).decode().replace("\n", "\r\n")}},
        {"json": {"media": base64.urlsafe_b64encode(LIVE + bytes(4 - len(LIVE) % 3)).decode().rstrip("=")}},
        typed(json.dumps({"media": TEXT}).encode("utf-8-sig"), "Application/JSON; charset=utf-8"),
    ]
    first, *others = (client.post(VERIFY, **way).json() | {"reference": None} for way in ways)
    assert first["verdict"] == "live"
    assert others == [first] * len(others)


def test_a_video_may_be_the_body_or_a_recorders_data_url(client, tmp_path):
    video = write_video(tmp_path / "clip.mp4", [genuine_frame(seed) for seed in range(3)]).read_bytes()
    url = f"data:video/mp4;codecs=avc1.42E01E,mp4a.40.2;base64,{in_base64(video)}"
    for way in (typed(video, "video/mp4"), {"json": {"media": url}}):
        assert client.post(VERIFY, **way).json()["frames_used"] == 3


def test_a_browser_may_send_any_kind_of_body(client):
    for body in bodies(LIVE):
        token = bearer(client.post("/v1/subjects/alice/attempts?challenge=false").json()["token"])
        assert client.post("/v1/guidance", headers=token, **body).json()["ready"]
        assert client.post("/v1/submissions", headers=token, **body).json()["status"] == "submitted"


def test_json_enrols_and_calibrates(client):
    assert client.post("/v1/subjects/bob/enrollments", json={"media": TEXT}).json()["added"] == 1
    assert client.post("/v1/subjects/bob/enrollments", content=LIVE).json()["added"] == 0
    fresh = {"media": [in_base64(jpeg(genuine_frame(seed))) for seed in (20, 21, 22)], "subject": ["bob"]}
    assert "3 files and 1 subjects" in client.put("/v1/calibration?bpcer=0.25", json=fresh).json()["detail"]


def test_a_body_that_cannot_be_used_is_told_why_and_is_not_repeated(client, tmp_path):
    (path := tmp_path / "live.jpg").write_bytes(LIVE)
    for way, cause in [
        ({}, "send a file"),
        (typed(json.dumps({"media": TEXT}), "text/plain"), "Content-Type: application/json"),
        (typed(f'{{"media": "{TEXT}'), "not JSON"),
        (typed(LIVE[:3000]), "not JSON"),
        (typed("[" * 3000), "not JSON"),
        (typed("[" + "0," * 100_000 + "0]"), "256 files"),
        ({"json": [TEXT]}, "of the form"),
        ({"json": {"media": []}}, "of the form"),
        ({"json": {"image": TEXT}}, "of the form"),
        ({"json": {"media": TEXT, "clip": True}}, "options go in the URL"),
        ({"json": {"media": [TEXT] * 2, "filename": "a.jpg"}}, "for each file"),
        ({"json": {"media": str(path)}}, "must be base64"),
        ({"json": {"media": "é"}}, "must be base64"),
        ({"json": {"media": ""}}, "empty"),
        ({"json": {"media": TEXT[:4000], "filename": "half.jpg"}}, "half.jpg"),
        (typed('{"media": "AAAA", "filename": "\\ud800"}'), ""),
    ]:
        reply = client.post(VERIFY, **way)
        assert reply.status_code in (400, 422)
        assert cause in reply.json()["detail"] and len(reply.text) < 200


def test_the_schema_shows_each_way_for_every_route_that_takes_media(client):
    routes = [route for path in client.app.openapi()["paths"].values() for route in path.values()]
    kinds = [set(route["requestBody"]["content"]) for route in routes if "requestBody" in route]
    assert len(kinds) == 10
    assert all(one > {"multipart/form-data", "application/json", "image/*", "video/*"} for one in kinds)
