"""The one way in which a run resumes: each job's output is saved as it comes, under all that it depends on."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path

from bonaface import outputs
from bonaface.batch.engines import Done
from bonaface.batch.jobs import FEATURE_VERSION, Job, Output
from bonaface.errors import InputError, MediaError

type JobProgress = Callable[..., Iterable[tuple[int, Output]]]
"""Wraps the finished jobs, and is told their `total`, as `tqdm` is."""

APPLICATION_ID = b"bnfc"
CACHE = outputs.FileKind("this release of bonaface", rb"SQLite format 3\x00.{52}" + APPLICATION_ID)
SET_UP = f"""
PRAGMA application_id = {int.from_bytes(APPLICATION_ID)};
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS outputs (key BLOB PRIMARY KEY, output BLOB NOT NULL);
"""


def unwatched(done: Done, total: int) -> Done:
    return done


def versions() -> tuple[str, int]:
    return version("bonaface"), FEATURE_VERSION


class Cache:
    """Outputs by job."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._entries: dict[Job, bytes | MediaError] = {}

    def fill[AnyJob: Job](
        self,
        jobs: Iterable[AnyJob],
        work: Callable[[Sequence[AnyJob]], Done],
        settings: object,
        progress: JobProgress,
    ) -> set[AnyJob]:
        """Have `work` do those jobs that no earlier run did, and return the others.

        `settings` are the task's. That a file could not be read is not saved, since the fault may be a disk that is
        mounted again next time.
        """
        how = ascii((settings, versions()))
        keys = {job: _key(job, how) for job in dict.fromkeys(jobs)}
        self._entries.update(keys.items())
        saved = "SELECT 1 FROM outputs WHERE key = ?"
        missing = [job for job, key in keys.items() if not self._db.execute(saved, [key]).fetchone()]
        with closing(work(missing)) as done:
            for place, output in progress(done, total=len(missing)):
                if isinstance(output, MediaError):
                    self._entries[missing[place]] = output
                else:
                    self._db.execute("REPLACE INTO outputs VALUES (?, ?)", [keys[missing[place]], output])
        return keys.keys() - missing

    def __getitem__(self, job: Job) -> Output:
        if isinstance(entry := self._entries[job], MediaError):
            return entry
        return self._db.execute("SELECT output FROM outputs WHERE key = ?", [entry]).fetchone()[0]


def _key(job: Job, how: str) -> bytes:
    """With the files' sizes and times, since hashing them would read a whole archive on one machine."""
    try:
        files = [(file.name, (status := file.stat()).st_size, status.st_mtime_ns) for file in job.files()]
    except OSError, ValueError:
        files = []
    return hashlib.sha256(f"{how} {job!a} {files!a}".encode()).digest()


@contextmanager
def open_cache(file: Path) -> Iterator[Cache]:
    """An SQLite file that only its owner can read. Several tasks, and several runs at once, may share it."""
    outputs.require_replaceable(file, CACHE)
    file.touch(0o600)
    try:
        with closing(sqlite3.connect(file, timeout=60, isolation_level=None)) as db:
            db.executescript(SET_UP)
            yield Cache(db)
    except sqlite3.Error as error:
        raise InputError(f"{file}: {error}; if it is damaged, delete it to start afresh") from error
