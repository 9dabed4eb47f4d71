"""A real face recogniser on NUAA: who is let in, what learning gains, and what `identify` costs in a crowd.

    python -m benchmarks.identity SETS --matcher MODULE:OBJECT [--only people learning crowd] [--preset NAME]

Each person enrols their first genuine clip. NUAA's people do not turn their heads, so in `learning` the turns are
simulated: a genuine clip is taken to have made them, and is then judged and matched as any challenge is.
"""

import argparse
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.suites import read_rows
from benchmarks.timing import report, timed
from bonaface import Verifier
from bonaface.visible.enrolling import learning
from bonaface.visible.judging import claims, cohort, records

TRACKS = "nuaa", "nuaa-dim", "nuaa-mono"

type Clips = list[tuple[str, Path]]


def clips(folder: Path, label: str) -> Clips:
    return [
        (row["subject"], folder / row["path"])
        for row in read_rows(folder / "manifest.csv")
        if row["label"] == label
    ]


def enrol_firsts(verifier: Verifier, genuine: Clips) -> Clips:
    """Return the other clips."""
    firsts = dict(reversed(genuine))
    for name, path in sorted(firsts.items()):
        verifier.enroll(name, path)
    return [(name, path) for name, path in genuine if path != firsts[name]]


def outcome(result, name: str) -> str:
    if result:
        return "live" if result.subject == name else "live as someone else"
    return " ".join([result.verdict, *result.reasons])


def people(verifier: Verifier, sets: Path) -> None:
    genuine = enrol_firsts(verifier, clips(sets / "nuaa", "bonafide"))
    names = [subject.name for subject in verifier.subjects()]
    another = dict(zip(names, names[1:] + names[:1], strict=True))
    trials = {
        "identify, genuine": ((verifier.identify(path), name) for name, path in genuine),
        "identify, prints": (
            (verifier.identify(path), name) for name, path in clips(sets / "nuaa", "attack")
        ),
        "identify, strangers": (
            (verifier.identify(path), "") for _, path in clips(sets / "london", "bonafide")
        ),
        "verify, as the next person": (
            (verifier.verify(another[name], path), name) for name, path in genuine
        ),
    }
    for label, results in trials.items():
        print(f"{label:<30}", dict(Counter(outcome(*one) for one in results).most_common()), flush=True)


def visit(verifier: Verifier, name: str, path: Path) -> bool:
    """Whether a look needed a challenge, which is then taken."""
    site, look = verifier._site, verifier.verify(name, path)
    if look.needs_challenge:
        scorer = site.scorer(name).for_challenge()
        seen = site.observe_to_store(scorer.recipe, path)
        seen.observation = replace(seen.observation, turned=seen.observation.frames[1::2])
        if claims.conclude(site, name, scorer, seen).result:
            learning.learn(site, name, site.observe_to_store(verifier.recipe, path))
    return look.needs_challenge


def with_learning(verifier: Verifier, sets: Path) -> None:
    """Each person is alone in the store, since others' enrolments would make most lights familiar."""
    counts, genuine = Counter(), clips(sets / "nuaa", "bonafide")
    for name in dict(genuine):
        own = enrol_firsts(verifier, [one for one in genuine if one[0] == name])
        prints = [path for track in TRACKS for who, path in clips(sets / track, "attack") if who == name]
        before = {path for path in prints if verifier.verify(name, path)}
        visits = [
            (track, sets / track / path.relative_to(sets / "nuaa")) for track in TRACKS for _, path in own
        ]
        counts.update(f"{track}: looks" for track, _ in visits)
        counts.update(
            f"{track}: challenges without learning"
            for track, path in visits
            if verifier.verify(name, path).needs_challenge
        )
        counts.update(
            f"{track}: challenges with learning" for track, path in visits if visit(verifier, name, path)
        )
        counts["prints"] += len(prints)
        counts["prints newly let in"] += sum(bool(verifier.verify(name, path)) for path in {*prints} - before)
        counts["lights learned"] += verifier.forget_learned()
        verifier.remove(name)
    print(*(f"{label:<44}{count}" for label, count in sorted(counts.items())), sep="\n", flush=True)


def crowd(verifier: Verifier, sets: Path) -> None:
    """The crowd is one enrolment under many names, each with a random embedding. It takes 2 GB of disk."""
    stills = [
        (name, min(path.iterdir())) for name, path in enrol_firsts(verifier, clips(sets / "nuaa", "bonafide"))
    ]
    random = np.random.default_rng(0)
    for size in 10, 10_000:
        with verifier.store.writing() as db, cohort.kept_current(db):
            [record] = db.read_enrolments((names := db.names())[-1])
            for number in range(len(names), size):
                vector = random.normal(size=len(record.embedding) // records.EMBEDDING.itemsize)
                embedding = (vector / np.linalg.norm(vector)).astype(records.EMBEDDING).tobytes()
                db.add_enrolments(f"copy {number}", [replace(record, embedding=embedding)])
        report(
            f"identify {len(stills)} stills among {size}",
            timed(lambda: [verifier.identify(one) for _, one in stills]),
            rounds=3,
        )


PARTS = {"people": people, "learning": with_learning, "crowd": crowd}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", type=Path)
    parser.add_argument("--matcher", required=True)
    parser.add_argument("--only", nargs="+", default=PARTS, choices=PARTS)
    parser.add_argument("--preset")
    options = parser.parse_args()
    for part in options.only:
        with (
            tempfile.TemporaryDirectory() as folder,
            Verifier(Path(folder, "people.db"), preset=options.preset, matcher=options.matcher) as verifier,
        ):
            PARTS[part](verifier, options.sets)


if __name__ == "__main__":
    main()
