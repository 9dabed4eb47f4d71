"""The experiments of `python -m benchmarks.accuracy --studies`."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks import replays
from benchmarks.accuracy import Outcome, Track, report
from bonaface import Verifier
from bonaface.evaluation.engines import on_threads, unwatched
from bonaface.evaluation.observations import survey_of
from bonaface.evaluation.protocols import by_subject
from bonaface.visible import roster
from bonaface.visible.judge import Bench
from bonaface.visible.thresholds import conformal_threshold


@contextmanager
def site(track: Track, enrolment: dict, recipe=None) -> Iterator[Verifier]:
    runner = track.runner
    jobs = [runner.job(item, len(items)) for items in enrolment.values() for item in items]
    runner.features.fill(jobs, on_threads, unwatched)
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder, "people.db")) as verifier:
        for subject, items in enrolment.items():
            roster.enrol(verifier.store, recipe or runner.recipe, subject, runner.captures(items))
        yield verifier


def judge(track: Track, verifier: Verifier, name: str | None, probes) -> list:
    """Each probe with its result, from cached features."""
    weigh = Bench(verifier.store, "cpu").judge(name).weigh
    seen = map(track.runner.observe, probes)
    return [(probe, weigh(one.survey, one.features).result) for probe, one in zip(probes, seen, strict=True)]


def summarise(label: str, judged: list) -> None:
    report(label, [(probe.subject, probe.bona_fide, bool(result)) for probe, result in judged])
    genuine, attacks = (
        [result.score for probe, result in judged if probe.bona_fide == kind and result.score is not None]
        for kind in (True, False)
    )
    if genuine and attacks:
        print(
            f"{'':<38} genuine mean {np.mean(genuine):.3f}, lowest {min(genuine):.3f}; "
            f"attack mean {np.mean(attacks):.3f}, highest {max(attacks):.3f}"
        )


def claims(track: Track) -> Iterator[tuple]:
    """Each probed person's cohort, name and probes."""
    for cohort in track.cohorts:
        for subject, probes in by_subject(cohort.probes).items():
            yield cohort, subject, probes


def solo(track: Track, clips: int | None = None, recipe=None, probed_on: Track | None = None) -> list:
    judged, probed_on = [], probed_on or track
    for (cohort, subject, _), (_, _, probes) in zip(claims(track), claims(probed_on), strict=True):
        with site(track, {subject: cohort.enrolment[subject][:clips]}, recipe) as verifier:
            judged += judge(probed_on, verifier, subject, probes)
    return judged


def single_frames(track: Track) -> list[Outcome]:
    trials = []
    for scored in track.scored(site=False):
        found = scored.evidence
        for sighting, score in zip(found.survey.usable, found.scores, strict=True):
            live = score >= found.threshold and not sighting.framed
            trials.append((scored.probe.subject, scored.probe.bona_fide, live))
    return trials


def thresholds(tracks: list[Track]) -> None:
    """Choose on three people and count on the fourth: midway between the classes, and by calibration."""
    scored = [one for track in tracks if track.name != "tight" for one in track.scored(site=False)]
    trials = [(one, trial) for one in scored if (trial := one.trial()).score is not None]
    held_out, chosen = [], []
    for person in sorted({trial.subject for _, trial in trials}):
        others = [trial for _, trial in trials if trial.subject != person]
        genuine, attacks = ([t.score for t in others if t.bona_fide == kind] for kind in (True, False))
        chosen.append((np.percentile(genuine, 2) + np.percentile(attacks, 98)) / 2)
        mine = [one.trial(chosen[-1]) for one in scored if one.probe.subject == person]
        held_out += [(person, trial.bona_fide, trial.verdict == "live") for trial in mine]
    report(f"thresholds {min(chosen):.2f}-{max(chosen):.2f}, person left out", held_out)
    plain = tracks[0].scored(site=True)
    for bpcer in (0.02, 0.1):
        held_out = []
        for person in sorted({one.probe.subject for one in plain}):
            others = {
                one.name: one.trial().score
                for one in plain
                if one.probe.bona_fide and one.probe.subject != person
            }
            threshold = conformal_threshold([score for score in others.values() if score is not None], bpcer)
            mine = [one.trial(threshold) for one in plain if one.probe.subject == person]
            held_out += [(person, trial.bona_fide, trial.verdict == "live") for trial in mine]
        report(f"calibrated to {bpcer:.0%} on the others", held_out)


def sites(track: Track) -> None:
    attacks = by_subject(
        list({p.path: p for c in track.cohorts for p in c.probes if not p.bona_fide}.values())
    )
    results = {
        label: []
        for label in ("site", "check, person left out", "taught the others' attacks", "with a print enrolled")
    }
    flagged = []
    for cohort, subject, probes in claims(track):
        others = {name: items for name, items in cohort.enrolment.items() if name != subject}
        with site(track, others) as verifier:
            results["check, person left out"] += judge(track, verifier, None, probes)
        with site(track, cohort.enrolment) as verifier:
            results["site"] += judge(track, verifier, subject, probes)
            known = [clip for name, clips in attacks.items() if name != subject for clip in clips]
            usable = [clip.path for clip in known if track.runner.observe(clip).survey.usable]
            verifier.teach(*usable, attack_type="print")
            results["taught the others' attacks"] += judge(track, verifier, subject, probes)
        # The print enrols first, when nobody is there to judge it.
        forged = known[len(flagged) * 7 % len(known)]
        with site(track, {"forged": [forged], **cohort.enrolment}) as verifier:
            flagged.append([one.name for one in verifier.subjects() if one.flagged])
            results["with a print enrolled"] += judge(track, verifier, subject, probes)
    for label, judged in results.items():
        summarise(label, judged)
    print(f"the print, and nobody else, was flagged in {flagged.count(['forged'])} of {len(flagged)} stores")


def simulated_replays(track: Track) -> None:
    rng, runner = np.random.default_rng(1), track.runner
    clips = [clip for cohort in track.cohorts for clips in cohort.enrolment.values() for clip in clips]
    shots = {clip.path: survey_of(runner.recipe, replace(runner.job(clip), frames=1)).shots for clip in clips}
    rooms = [found[0][0] for found in shots.values() if found]
    accepted = {replays.whole_scene: [], replays.close_phone: []}
    for cohort, subject, probes in claims(track):
        with site(track, {subject: cohort.enrolment[subject]}) as verifier:
            for shot in (shot for probe in probes if probe.bona_fide for shot in shots[probe.path]):
                for replay, results in accepted.items():
                    results.append(
                        bool(verifier.verify(subject, replay(*shot, rooms[rng.integers(len(rooms))], rng)))
                    )
    for replay, results in accepted.items():
        print(f"simulated replays, {replay.__name__}: {sum(results)}/{len(results)} accepted")


def run(tracks: list[Track]) -> None:
    first, recipe = tracks[0], tracks[0].runner.recipe
    summarise("solo", solo(first))
    summarise("one enrolment clip", solo(first, clips=1))
    learned = recipe.model_copy(update={"model": recipe.model.model_copy(update={"norm": 1.1})})
    summarise("learned kernel weights", solo(first, recipe=learned))
    report("each frame as a still", single_frames(first))
    for other in tracks[1:]:
        summarise(f"enrolled on {first.name}, probed on {other.name}", solo(first, probed_on=other))
    thresholds(tracks)
    sites(first)
    simulated_replays(first)
