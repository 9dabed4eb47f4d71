"""Protocols as plain data: who is enrolled from what, and what they are probed with."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from bonaface.errors import InputError
from bonaface.manifests import ManifestRow, Split
from bonaface.media.presentations import natural_order

type Presentations = tuple[ManifestRow, ...]


@dataclass(frozen=True)
class Cohort:
    """People who are enrolled together, and their probes.

    Attributes
    ----------
    enrolment : each subject's bona fide presentations. Some subjects may have no probes.
    probes : each is judged as its own subject, who is enrolled.
    unenrolled : probes that the protocol names, of people whom it gives nothing to enrol from.
    strangers : probes that claim to be nobody, and are judged as `check` judges them.
    """

    enrolment: Mapping[str, Presentations]
    probes: Presentations
    unenrolled: Presentations = ()
    strangers: Presentations = ()

    @classmethod
    def of(cls, enrol: Iterable[ManifestRow], probes: Iterable[ManifestRow]) -> Self:
        enrolment, wanted = by_subject(enrol), tuple(probes)
        return cls(
            enrolment,
            tuple(probe for probe in wanted if probe.subject in enrolment),
            tuple(probe for probe in wanted if probe.subject not in enrolment),
        )

    @property
    def all_probes(self) -> Presentations:
        return *self.probes, *self.unenrolled, *self.strangers

    def solo(self) -> list[Self]:
        """A cohort of one for each person who is probed, to give each a store of their own."""
        return [
            type(self)({subject: self.enrolment[subject]}, probes)
            for subject, probes in by_subject(self.probes).items()
        ]


@dataclass(frozen=True)
class Fold:
    """One round of a protocol. A threshold may be chosen on `dev`; figures are reported on `test`."""

    name: str
    test: Cohort
    dev: Cohort | None = None

    @property
    def cohorts(self) -> tuple[Cohort, ...]:
        return (self.test,) if self.dev is None else (self.dev, self.test)


@dataclass(frozen=True)
class Protocol:
    """`rule` says in words who is enrolled from what, and belongs beside every figure."""

    name: str
    rule: str
    folds: tuple[Fold, ...]

    @property
    def cohorts(self) -> list[Cohort]:
        return [cohort for fold in self.folds for cohort in fold.cohorts]


def by_subject(presentations: Iterable[ManifestRow]) -> dict[str, Presentations]:
    groups = defaultdict(list)
    for item in presentations:
        groups[item.subject].append(item)
    return {subject: tuple(groups[subject]) for subject in sorted(groups)}


def bona_fide_by_session(presentations: Sequence[ManifestRow]) -> dict[str, list[ManifestRow]]:
    """In the order of their paths, so that sorting a manifest's rows changes nothing."""
    sessions = defaultdict(list)
    for item in sorted(presentations, key=lambda item: natural_order(item.path.as_posix())):
        if item.bona_fide:
            sessions[item.session].append(item)
    if "" in sessions and len(sessions) > 1:
        raise InputError(f"row {sessions[''][0].row} has no session, though other bona fide rows do")
    return {session: sessions[session] for session in sorted(sessions, key=natural_order)}


def cross_day(presentations: Sequence[ManifestRow]) -> Protocol:
    """A fold for each session: enrol from it, and probe from the others."""
    sessions = bona_fide_by_session(presentations)
    folds = []
    for session, enrol in sessions.items():
        elsewhere = {item.subject for other in sessions if other != session for item in sessions[other]}
        probed = elsewhere & {item.subject for item in enrol}
        probes = [
            item
            for item in presentations
            if item.subject in probed and not (item.bona_fide and item.session == session)
        ]
        if probes:
            folds.append(Fold(f"session {session}", Cohort.of(enrol, probes)))
    if not folds:
        raise InputError("cross-day needs someone with bona fide presentations in two sessions")
    rule = (
        "For each session in turn, a person is enrolled from all of their bona fide presentations in it, and "
        "probed with those from their other sessions and with all of their attacks. People with one session "
        "are enrolled but not probed."
    )
    return Protocol("cross-day", rule, tuple(folds))


def same_day(presentations: Sequence[ManifestRow]) -> Protocol:
    """A fold for each session: of eight clips, enrol from 1-4 and probe with 6-8."""
    folds = []
    for session, bona_fide in bona_fide_by_session(presentations).items():
        enrol: list[ManifestRow] = []
        probes: list[ManifestRow] = []
        for clips in by_subject(bona_fide).values():
            half = max(len(clips) // 2, 1)
            # Neighbouring clips may be near copies, so some are left between the two sides.
            gap = math.ceil(len(clips) / 8) if len(clips) > 2 else 0
            enrol += clips[:half]
            probes += clips[half + gap :]
        probed = {probe.subject for probe in probes}
        probes += [item for item in presentations if not item.bona_fide and item.subject in probed]
        if probes:
            folds.append(Fold(f"session {session}" if session else "all", Cohort.of(enrol, probes)))
    if not folds:
        raise InputError("same-day needs someone with two bona fide presentations in one session")
    rule = (
        "Within each session, a person is enrolled from the first half of their bona fide presentations, in "
        "the order of their paths. The next eighth is left out, and they are probed with the rest and with "
        "all of their attacks. Enrolment and probes share a day, which flatters any method."
    )
    return Protocol("same-day", rule, tuple(folds))


def strangers(presentations: Sequence[ManifestRow]) -> Protocol:
    """One fold, with nobody enrolled."""
    rule = "Nobody is enrolled, and every presentation is judged as `bonaface check` judges it."
    return Protocol("strangers", rule, (Fold("all", Cohort({}, (), strangers=tuple(presentations))),))


def own_split(presentations: Sequence[ManifestRow]) -> Protocol:
    """One fold, from the `split` column of a manifest."""
    parts: dict[Split, list[ManifestRow]] = {split: [] for split in Split}
    for item in presentations:
        if item.split is None:
            raise InputError(f"row {item.row} has no split: give it enrol, train, dev or test")
        if item.split is Split.ENROL and not item.bona_fide:
            raise InputError(f"row {item.row} is an attack, which cannot be enrolled")
        parts[item.split].append(item)
    source = Split.ENROL if parts[Split.ENROL] else Split.TRAIN
    enrol = [item for item in parts[source] if item.bona_fide]
    if not enrol or not parts[Split.TEST]:
        raise InputError(
            "the split protocol needs bona fide rows marked enrol or train, and rows marked test"
        )
    dev = Cohort.of(enrol, parts[Split.DEV]) if parts[Split.DEV] else None
    rule = (
        f"A person is enrolled from their bona fide rows marked {source}, and probed with those marked test."
    )
    return Protocol("split", rule, (Fold("all", Cohort.of(enrol, parts[Split.TEST]), dev),))
