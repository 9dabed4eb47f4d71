import os
import subprocess
import sys

from bonaface.visible.demo import genuine_frame
from tests.captures import encode


def test_a_name_that_the_outputs_code_page_lacks_does_not_cost_the_verdict(alice_store, tmp_path):
    """Python gives redirected output this encoding on a Western European Windows."""
    (tmp_path / "é-写.jpg").write_bytes(encode(genuine_frame(50)))
    done = subprocess.run(
        [sys.executable, "-m", "bonaface", "verify", "alice", "é-写.jpg", "--store", alice_store],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
        encoding="cp1252",
    )
    assert (done.returncode, done.stdout.partition(" (")[0]) == (0, r"é-\u5199.jpg: live"), done.stderr
