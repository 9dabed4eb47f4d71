import json
import os
import shutil
import signal
import stat
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from benchmarks.service import Server, kill_during_enrolments, multipart
from bonaface import Verifier
from bonaface.cli.main import main
from bonaface.recipes.overrides import recipe_from
from bonaface.service import config
from bonaface.service.server import Listener
from bonaface.visible.demo import genuine_frame
from tests.captures import genuine_clip
from tests.service.serving import KEY, LIVE, VERIFY, free_socket

RESEARCH = recipe_from({"preset": "default", "model": {"kind": "one-class"}})


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")
def test_the_key_is_made_once_and_is_private(tmp_path, monkeypatch):
    path = tmp_path / "bonaface" / "api-key"
    monkeypatch.setattr(config, "key_file", lambda: path)
    assert config.saved_key() == config.saved_key() == path.read_text().strip()
    assert len(config.saved_key()) >= 32
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(sys.platform != "linux", reason="needs XDG_DATA_HOME, to leave the user's own key alone")
def test_a_first_start_prints_a_link_with_a_working_key(store, tmp_path):
    environment = {"BONAFACE_API_KEY": "", "XDG_DATA_HOME": str(tmp_path)}
    with (tmp_path / "log").open("w") as log, Server(store, environment=environment, log=log) as server:
        address, _, key = server.link.partition("/#key=")
        assert address.startswith("http://127.0.0.1:")
        assert server.request("POST", VERIFY, multipart(LIVE), key)[0] == 200
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
    *warnings, decision = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert ([line["event"] for line in warnings], decision["verdict"]) == (["warning"] * 2, "live")


def test_the_librarys_warnings_are_lines_of_json_and_the_operators_key_is_not_printed(tmp_path):
    old = shutil.copy(Path(__file__).parents[1] / "visible/frozen/store-2.db", tmp_path)
    with (tmp_path / "log").open("w") as log, Server(old, log=log) as server:
        assert server.request("GET", "/v1/subjects")[0] == 200
    assert server.key not in server.banner
    lines = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    (copy,) = tmp_path.glob("*.bak")
    for line, named in zip(lines, (str(copy), "YuNet", "MiniFASNet"), strict=True):
        assert (line.keys(), line["event"]) == ({"time", "event", "message"}, "warning")
        assert named in line["message"]


def test_a_kill_loses_nothing_that_was_acknowledged(store):
    acknowledged = kill_during_enrolments(store, turn=0, patience=0)
    assert acknowledged
    with Verifier(store) as verifier:
        assert all(verifier.verify(name, genuine_frame(0)) for name in acknowledged)


def test_a_fault_at_the_start_is_one_line(store, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("not a store, a certificate or a model\n" * 9)
    with free_socket() as taken:
        for options, cause in [
            (["--port", taken.getsockname()[1]], "cannot listen"),
            (["--store", notes], "not a database"),
            (["--tls-cert", notes], "PEM"),
            (["--spectral-model", notes], "not a spectral model"),
            (["--allow-origin", "*"], "not an origin"),
        ]:
            arguments = map(str, ["serve", "--store", store, "--port", 0, *options])
            result = CliRunner().invoke(main, list(arguments), env={"BONAFACE_API_KEY": KEY})
            [line] = result.stderr.splitlines()
            assert (result.exit_code, cause in line) == (2, True)


def test_a_short_key_is_for_loopback_alone():
    listener = Listener("127.0.0.1", 0)
    listener.require_strong("short")
    listener.exposed = True
    listener.require_strong(KEY)
    with pytest.raises(ValueError, match="at least 16"):
        listener.require_strong("short")


def test_the_one_class_model_is_served_only_for_research(tmp_path, monkeypatch):
    served = []
    monkeypatch.setattr(Listener, "run", lambda listener, app: served.append(app))
    with Verifier(tmp_path / "paper.db", recipe=RESEARCH) as verifier:
        verifier.enroll("alice", genuine_clip(4))

    def serve(store, *options):
        arguments = ["serve", "--port", "0", "--store", str(tmp_path / store), *options]
        return CliRunner().invoke(main, arguments, env={"BONAFACE_API_KEY": KEY})

    for refused in (
        serve("paper.db"),
        serve("paper.db", "--preset", "default"),
        serve("new.db", "--preset", "paper"),
    ):
        assert (refused.exit_code, "--research" in refused.stderr, served) == (2, True, [])
    assert (serve("paper.db", "--research").exit_code, len(served)) == (0, 1)


def test_a_store_that_gains_the_one_class_model_later_is_refused_too(serve, tmp_path, caplog):
    client = serve(tmp_path / "new.db")
    assert client.get("/readyz").status_code == 200
    with Verifier(tmp_path / "new.db", recipe=RESEARCH) as verifier:
        verifier.enroll("alice", genuine_clip(4))
    for path in ("subjects/alice/verify", "check", "subjects/alice/attempts", "subjects/bob/enrollments"):
        assert client.post(f"/v1/{path}", content=LIVE).status_code == 503
    assert client.get("/readyz").status_code == 503
    assert "--research" in caplog.text


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi_offline", None)
    result = CliRunner().invoke(main, ["serve"])
    assert (result.exit_code, "bonaface[service]" in result.stderr) == (2, True)
