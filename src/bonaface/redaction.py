"""Keeping out of messages what people give in place of a file's name: a camera's URL, or a picture as text."""

import os
import re

# No picture of a face is shorter than this in base64.
MAX_NAME = 512
# A password may stand before an @ or in a query, and hold any character, so all after the scheme is hidden.
# A URL that has been through `Path` has one slash.
PRIVATE_URL = re.compile(r"(.*?[a-z]{2}\d?):/(?=.*[?=]|[^:]*:.*@)", re.IGNORECASE | re.DOTALL)


def redact(text: str) -> str:
    """The text itself, or a stand-in if it could hold a picture or a password."""
    if len(text) > MAX_NAME:
        return f"<{len(text):,} characters>"
    url = PRIVATE_URL.match(text)
    return f"{url[1]}://..." if url else text


def shown(path: str | os.PathLike[str]) -> str:
    """How a message or a result names a local path. One that exists is a file's name and nothing else."""
    name = os.fsdecode(path)
    return name if redact(name) == name or os.path.lexists(name) else redact(name)


def is_private(path: str | os.PathLike[str]) -> bool:
    """Such a path must be refused before it is opened, since the system's own error would repeat it."""
    return shown(path) != os.fsdecode(path)
