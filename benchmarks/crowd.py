"""Time an enrolment, a probe and a removal as a store grows, with simulated people.

    python -m benchmarks.crowd [--people 10000]

Each person takes about 0.3 MB of disk. The crowd is one enrolment, copied under many names.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.timing import report, timed
from bonaface import Verifier
from bonaface.visible.demo import genuine_frame
from bonaface.visible.judging import cohort

FRAME = genuine_frame(50)


def grow(verifier: Verifier, people: int) -> list[str]:
    with verifier.store.writing() as db, cohort.kept_current(db):
        names = db.names()
        records = db.read_enrolments(names[-1])
        for number in range(len(names), people):
            db.add_enrolments(f"copy {number} of {people}", records)
        return db.names()


def measure(verifier: Verifier, people: int) -> None:
    names = grow(verifier, people)
    report(f"{people} people: verify", timed(verifier.verify, names[0], FRAME), calls=9)
    added, removed = (iter(f"new {number}" for number in range(4)) for _ in range(2))
    report(f"{people} people: enrol a photo", timed(lambda: verifier.enroll(next(added), FRAME)), rounds=3)
    report(f"{people} people: remove the newest", timed(lambda: verifier.remove(next(removed))), rounds=3)
    if people >= 100:
        strangers, oldest = iter(names[::-1]), iter(names)
        report(
            f"{people} people: verify, model not cached",
            timed(lambda: verifier.verify(next(strangers), FRAME)),
            calls=5,
        )
        report(
            f"{people} people: remove a cohort member", timed(lambda: verifier.remove(next(oldest))), rounds=3
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--people", type=int, default=10_000)
    largest = parser.parse_args().people
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder) / "people.db") as verifier:
        verifier.enroll("first", [genuine_frame(seed) for seed in range(6)])
        verifier.enroll("second", [genuine_frame(seed) for seed in range(6, 12)])
        for people in (2, 100, largest):
            measure(verifier, people)


if __name__ == "__main__":
    main()
