"""Following a guide of docs/ as a reader would, in an empty folder.

A block such as ```python title="door.py" is saved under that name. In a ```console block, each line that starts with
`$ ` is run by bash, and the lines below it must be among what it prints, in their order. Numbers may differ, since they
follow the processor and the models at hand, and `...` stands for any text. A block that follows
`<!-- not run -->` is left out.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r'^(<!-- not run.*?-->\n+)?```(\w+)(?: title="(.+?)")?\n((?s:.*?))^```$', re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d+)*")


def follow(guide, folder, **variables):
    """Return how many commands were run. What one exports holds for the next."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, exports, count = os.environ | {"PATH": path} | variables, "", 0
    for skipped, language, title, content in BLOCK.findall((DOCS / guide).read_text()):
        if title and not skipped:
            (folder / title).write_text(content)
        for command, shown in COMMAND.findall(content) if language == "console" and not skipped else ():
            exports += f"{command}\n" if command.startswith("export ") else ""
            done = subprocess.run(
                ["bash", "-c", f"exec 2>&1\n{exports}{command}"],
                cwd=folder,
                env=environment,
                stdout=subprocess.PIPE,
                text=True,
                check=False,
            )
            _require_shown(command, shown, done)
            count += 1
    assert count, f"{guide} has no commands"
    return count


def _plain(line):
    return " ".join(NUMBER.sub("0", line).split())


def _require_shown(command, shown, done):
    printed = map(_plain, done.stdout.splitlines())
    for line in filter(str.strip, shown.splitlines()):
        pattern = ".*".join(re.escape(_plain(part)) for part in line.split("..."))
        found = pattern == ".*" or any(re.fullmatch(pattern, one) for one in printed)
        assert found, f"$ {command}\ndid not print\n{line}\nbut\n{done.stdout}"
    # 1 and 3 are the statuses of an attack and of a retry, which a guide shows.
    allowed = {0} | ({1, 3} if shown.strip() else set()) | ({2} if "Error:" in shown else set())
    assert done.returncode in allowed and "Traceback" not in done.stdout, f"$ {command}\n{done.stdout}"
