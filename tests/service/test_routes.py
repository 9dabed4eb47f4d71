import base64
import hashlib
import io
import json
import logging
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pytest
import sqlalchemy as sa
from PIL import Image

from benchmarks.service import jpeg
from bonaface import Verifier
from bonaface.visible.demo import genuine_frame
from tests.captures import beside
from tests.models import with_and_without_pair, with_pair, with_yunet
from tests.service.serving import ATTACK, LIVE, NOBODY, VERIFY, media, write_video


@with_and_without_pair
@pytest.mark.parametrize(
    ("content", "verdict"), [(LIVE, "live"), (ATTACK, "attack"), (NOBODY, "retry")], ids=len
)
def test_a_reply_has_the_librarys_result(client, store, content, verdict):
    with Verifier(store) as verifier:
        results = {VERIFY: verifier.verify("alice", content), "/v1/check": verifier.check(content)}
    for path, result in results.items():
        reply = client.post(path, files=media(content)).json()
        expected = json.loads(json.dumps(result.to_dict())) | {"media": "capture.jpg", "image": None}
        advice = result.reasons[0].advice if result.reasons else None
        assert reply == expected | {"advice": advice, "reference": reply["reference"]}
        assert reply["verdict"] == verdict


def test_the_image_is_exactly_the_judged_face(client, store):
    reply = client.post(VERIFY, params={"image": True}, files=media(LIVE))
    with Verifier(store) as verifier:
        face = verifier.verify("alice", LIVE).image
    assert np.array_equal(Image.open(io.BytesIO(base64.b64decode(reply.json()["image"]))), face)
    assert reply.headers["cache-control"] == "no-store"


def test_several_files_are_one_clip(client):
    reply = client.post(VERIFY, files=media(LIVE, ATTACK, LIVE)).json()
    assert (reply["verdict"], reply["reasons"], reply["frames_used"]) == ("attack", ["inconsistent"], 3)


def test_a_video_is_read_by_its_content(client, tmp_path):
    video = write_video(tmp_path / "clip.mp4", [genuine_frame(seed) for seed in range(3)]).read_bytes()
    reply = client.post(VERIFY, files=media(video, name="frame%d.png")).json()
    assert (reply["verdict"], reply["frames_used"]) == ("live", 3)
    assert "on its own" in client.post(VERIFY, files=media(video, video)).json()["detail"]


def test_files_enrol_as_presentations_or_as_one_clip(client):
    files = media(LIVE, jpeg(genuine_frame(7)))
    apart = client.post("/v1/subjects/bob/enrollments", files=files)
    assert (apart.status_code, apart.json()["added"]) == (201, 2)
    together = client.post("/v1/subjects/bob/enrollments?clip=true", files=files).json()
    assert [enrolment["frames"] for enrolment in together["enrolments"]] == [1, 1, 2]


def test_a_refused_enrolment_names_its_file_and_stores_nothing(client):
    reply = client.post("/v1/subjects/bob/enrollments", files=media(LIVE) + media(NOBODY, name="wall.jpg"))
    assert (reply.status_code, reply.json()["reasons"]) == (422, ["no_face"])
    assert "wall.jpg" in reply.json()["detail"]
    clip = client.post("/v1/subjects/bob/enrollments?clip=true", files=media(NOBODY, NOBODY)).json()
    assert (clip["detail"].partition(":")[0], clip["advice"]) == ("the clip", "Face the camera.")
    assert client.get("/v1/subjects/bob").status_code == 404


@pytest.mark.parametrize("name", ["alice/verify", "../a//b/", '<b>"Zoë" O\'Neil</b> 100%2F?#+&'])
def test_any_name_can_be_enrolled_and_removed(client, name):
    path = f"/v1/subjects/{quote(name, safe='')}"
    assert client.post(f"{path}/enrollments", files=media(LIVE)).json()["name"] == name
    assert client.post(f"{path}/verify", files=media(LIVE)).json()["verdict"] == "live"
    assert client.post(f"{path}/attempts").json()["subject"] == name
    assert client.get(f"/v1/locks/{quote(name, safe='')}").json()["subject"] == name
    assert client.delete(path).status_code == 204
    assert [subject["name"] for subject in client.get("/v1/subjects").json()] == ["alice"]


@pytest.mark.parametrize("name", ["Jos%E9", "a%00b", "%20", "", "x" * 201])
def test_an_unusable_name_is_refused(client, name):
    assert client.post(f"/v1/subjects/{name}/enrollments", files=media(LIVE)).status_code == 422


def test_teaching_lowers_an_attacks_score_until_it_is_undone(client):
    missed = jpeg(np.fliplr(genuine_frame(50))[:, 150:490].copy())  # It stands for an attack that passes.

    def score():
        return client.post(VERIFY, files=media(missed)).json()["score"]

    before = score()
    assert client.post("/v1/lessons/phone", files=media(missed)).json() == {
        "attack_type": "phone",
        "added": 1,
    }
    assert client.get("/v1/lessons").json() == {"phone": 1}
    assert score() < before
    assert client.delete("/v1/lessons/phone").status_code == 204
    assert score() == before
    assert client.delete("/v1/lessons/phone").status_code == 422


def test_calibration_sets_the_threshold_until_it_is_reset(client):
    def threshold():
        return client.post(VERIFY, files=media(LIVE)).json()["threshold"]

    before, files = threshold(), media(*(jpeg(genuine_frame(seed)) for seed in (20, 21, 22)))
    path = "/v1/calibration?bpcer=0.25"
    assert client.put(path, files=files, data={"subject": ["alice"]}).status_code == 422
    assert client.put("/v1/calibration", files=files).json() == {"detail": "bpcer: Field required"}
    calibration = client.put(path, files=files, data={"subject": ["alice"] * 3}).json()
    assert threshold() == calibration["threshold"] != before
    assert client.delete("/v1/calibration").status_code == 204
    assert threshold() == before


def test_the_threshold_can_be_raised_but_not_lowered(client):
    statuses = [client.put(f"/v1/threshold?value={value}").status_code for value in (0.7, 0.1, "nan")]
    assert statuses == [204, 422, 422]
    assert client.post(VERIFY, files=media(LIVE)).json()["threshold"] == 0.7


def test_each_face_of_a_picture_gets_the_librarys_result(client, store):
    picture = jpeg(beside(genuine_frame(3), 0.8))
    with Verifier(store) as verifier:
        expected = [(list(result.box), result.score) for result in verifier.check_faces(picture)]
    replies = client.post("/v1/check/faces", content=picture).json()
    assert [(reply["box"], reply["score"]) for reply in replies] == expected and len(expected) == 2
    assert client.post("/v1/check/faces", content=NOBODY).json() == []
    assert client.post("/v1/check/faces", files=media(LIVE, LIVE)).status_code == 422


def test_beyond_the_library_a_decision_reads_the_store_only_for_the_recipe_that_it_records(client):
    verifier, statements = client.app.state.service.verifier, []

    def count(call):
        call()
        statements.clear()
        call()
        return sum("FROM site" in text or "FROM subjects" in text for text in statements)

    sa.event.listen(
        verifier.store.engine.pool, "before_cursor_execute", lambda *event: statements.append(event[2])
    )
    assert count(lambda: client.post("/v1/check", content=LIVE)) == count(lambda: verifier.check(LIVE)) + 1
    assert (
        count(lambda: client.post(VERIFY, content=LIVE)) == count(lambda: verifier.verify("alice", LIVE)) + 1
    )


def test_an_empty_store_is_no_fault_of_the_server(serve, tmp_path):
    client = serve(tmp_path / "new.db")
    assert client.get("/readyz").status_code == 200
    assert client.get("/v1/subjects").json() == []
    assert client.post("/v1/guidance", files=media(LIVE)).json()["ready"]
    assert client.post(VERIFY, files=media(LIVE)).status_code == 404
    assert client.delete("/v1/subjects/alice").status_code == 404
    assert client.get("/v1/capabilities").json() == {"check": False, "matcher": None, "keep_days": 0}
    for path in ("check", "check/faces", "lessons/print"):
        assert client.post(f"/v1/{path}", files=media(LIVE)).status_code == 409
    assert client.post("/v1/applicants/1/attempts?challenge=false").status_code == 409
    assert client.put("/v1/threshold?value=0.7").status_code == 409


def test_a_broken_store_is_a_503_whose_cause_is_only_logged(client, store, caplog):
    Path(store).write_bytes(b"overwritten" * 1000)
    for reply in (client.get("/readyz"), client.post(VERIFY, files=media(LIVE))):
        assert reply.status_code == 503
        assert "people.db" not in reply.text
    assert "people.db" in caplog.text
    assert client.get("/healthz").status_code == 200


def test_a_decision_is_one_log_line_and_one_count(client, caplog):
    caplog.set_level(logging.INFO, "bonaface.service")
    reply = client.post(VERIFY, params={"image": True}, files=media(ATTACK)).json()
    [line] = [json.loads(message) for message in caplog.messages]
    assert line == {
        **{name: reply[name] for name in ("reference", "verdict", "score", "threshold", "reasons")},
        **dict.fromkeys(("similarity", "recognised", "photo_sha256")),
        "time": line["time"],
        "event": "decision",
        "kind": "verify",
        "subject": "alice",
        "media_sha256": hashlib.sha256(ATTACK).hexdigest(),
        "release": version("bonaface"),
        "models": ["haar", "dinov2"],
        "policy": {"preset": "default"},
    }
    assert reply["image"] is None
    metrics = client.get("/metrics").text
    assert 'bonaface_decisions_total{kind="verify",verdict="attack"} 1.0' in metrics
    assert 'bonaface_requests_total{route="verify",status="200"} 1.0' in metrics
    assert "alice" not in metrics


@with_pair
@with_yunet  # In the cascade's box, the classifiers are undecided about this studio portrait.
def test_with_the_pair_an_empty_store_judges_anyone(serve, tmp_path):
    client = serve(tmp_path / "new.db")
    replies = [client.post("/v1/check", files=media(content)).json() for content in (LIVE, ATTACK)]
    assert [reply["verdict"] for reply in replies] == ["live", "attack"]
    assert replies[1]["cues"]["classifiers"] < 0 < replies[0]["cues"]["classifiers"]


@with_and_without_pair
def test_a_screen_is_enrolled_only_by_force_and_can_be_removed_alone(client):
    path = "/v1/subjects/alice"
    refused = client.post(f"{path}/enrollments", files=media(ATTACK))
    assert (refused.status_code, refused.json()["reasons"]) == (422, ["low_score"])
    forced = client.post(f"{path}/enrollments?force=true", files=media(ATTACK)).json()
    assert [enrolment["flagged"] for enrolment in forced["enrolments"]] == [False, True]
    assert client.delete(path, params={"enrollment": forced["enrolments"][1]["id"]}).status_code == 204
    assert client.get(path).json()["enrolments"] == forced["enrolments"][:1]


def test_an_empty_enrolment_id_does_not_remove_the_person(client):
    assert client.delete("/v1/subjects/alice", params={"enrollment": ""}).status_code == 422
    assert client.get("/v1/subjects/alice").status_code == 200
