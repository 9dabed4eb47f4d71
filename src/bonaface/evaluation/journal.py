"""The finished rows of a run, appended as they come, so that an interruption loses none of them."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self


class Journal:
    """A file with a line of JSON for each key. Only its owner can read it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, Any] = {}

    def __enter__(self) -> Self:
        self._file = os.fdopen(os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b")
        for line in self._file:
            with suppress(ValueError, TypeError):  # A line that a crash cut short is simply done again.
                key, entry = json.loads(line)
                self.entries[key] = entry
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def add(self, key: str, entry: Any) -> None:
        # The line break comes first, so that it also ends a line that was cut short.
        self._file.write(b"\n" + json.dumps([key, entry]).encode())
        self._file.flush()
        self.entries[key] = entry
