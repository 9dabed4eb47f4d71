"""Changes to who and what a store knows. Each is one short transaction: no network and no fit runs inside it."""

import math
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bonaface.cues import Continuity, Quality
from bonaface.errors import EnrolmentError, InputError, LimitError
from bonaface.machine import Progress, parallel_map
from bonaface.media.presentations import Media
from bonaface.names import clean_name
from bonaface.observations import Observation
from bonaface.recipes.availability import pin
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Verdict
from bonaface.store.contents import Record, Subject
from bonaface.store.database import Database
from bonaface.visible.enrolling import identity
from bonaface.visible.enrolling.adoption import adopt, require_wanted
from bonaface.visible.judging import cohort, records
from bonaface.visible.judging.decision import decide
from bonaface.visible.judging.scorer import Scorer
from bonaface.visible.judging.site import Site

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

MAX_ENROLMENTS = 500  # for one subject
FRAMED = 0.2  # Where no cue can speak for a face, edges refuse it once they cost it this much.
MIN_SIMULATIONS = 4  # of each kind, so that a person does not depend on others who may be removed


@dataclass(frozen=True)
class Enrolled:
    """A subject after `Verifier.enroll`, and how many of the call's presentations were new."""

    subject: Subject
    added: int


def require_usable(observation: Observation) -> None:
    """A quarter of the segments will do, since a folder of photos may have many that are of no use."""
    if 3 * len(observation) < len(observation.faults):
        reasons = observation.commonest_faults
        advice = "No face was found." if reasons[0] is Reason.NO_FACE else reasons[0].advice
        raise EnrolmentError(
            f"{observation.media}: too few usable faces ({', '.join(reasons)}). {advice}", reasons
        )


def simulations_for(recipe: Recipe, presentations: int, known: int = 0) -> int:
    """For one of so many `presentations`, where the store has `known` ones of its camera and light."""
    return math.ceil(
        max(recipe.simulations - known, min(MIN_SIMULATIONS, recipe.simulations)) / presentations
    )


def objection(scorer: Scorer, observation: Observation) -> Reason | None:
    """Why a capture looks like an attack to what the store knows so far, or None if it does not."""
    # Only the faces' scores have a say. A print is still a print when it is blurred, or before a blank background.
    scorer = scorer.with_cues(
        cue for cue in scorer.recipe.policy.cues if not isinstance(cue, Quality | Continuity)
    )
    faces = replace(observation, faults=(), hidden=0)
    scores = replace(scorer.score(faces), objections={})
    result = decide(scorer.recipe, faces, scores, scorer.recipe.policy.threshold)
    framed = (
        Reason.FRAMED in result.reasons
        if scorer.can_admit
        else scores.total.mean() < scorer.threshold - FRAMED
    )
    return result.reasons[0] if result.verdict is Verdict.ATTACK else Reason.FRAMED if framed else None


class Enroller:
    """One person's enrolment from so many `presentations`. Nothing is stored until `commit`."""

    def __init__(self, site: Site, name: str, presentations: int, *, force: bool = False) -> None:
        self.name, self._recipe = clean_name(name), pin(site.chosen_recipe())
        require_wanted(self._recipe, site.wanted)
        self._site, self._presentations, self._force = site, presentations, force
        self._scorer, self._matcher = site.any_scorer(None), site.matcher()
        self._faces: dict[str, tuple[str, np.ndarray]] = {}  # Each one's name and embedding, by its digest.
        self._before = site.store.read(lambda db: db.enrolment_ids(self.name), set[str]())
        # Its presentations may share an open file, or an image that is not loaded.
        self._reading = threading.Lock()

    def read(self, media: Media) -> Record | None:
        """As `record`, from pixels."""
        with self._reading:
            seen = self._site.observe_to_store(self._scorer.recipe, media)
        record = self.record(seen.observation, seen.complete)
        if record is None or self._matcher is None:
            return record
        embedding = identity.embedding_of(self._matcher, seen)
        self._faces[record.digest] = seen.observation.media, embedding
        return replace(record, embedding=embedding.astype(records.EMBEDDING).tobytes())

    def record(self, seen: Observation, complete: Callable[[int], Observation]) -> Record | None:
        """Take or refuse a presentation, or give None if the person has it. Threads may call this at once.

        `complete` gives it whole, with so many simulations of each kind.
        """
        require_usable(seen)
        known, whole = _known(
            self._site.store, self.name, seen, self._scorer.recipe, self._matcher is not None
        )
        if whole:
            return None
        observation = complete(simulations_for(self._scorer.recipe, self._presentations, known))
        if (reason := objection(self._scorer, observation)) and not self._force:
            raise EnrolmentError(
                f"{seen.media} looks like a print or a screen ({reason}); if you know that it is genuine, "
                "enrol it with `force`",
                (reason,),
            )
        return records.record_of(observation, self._recipe, flagged=reason is not None)

    def commit(self, taken: Iterable[Record | None]) -> int:
        """Store all or none, and return how many were new."""
        if not (new := {record.digest: record for record in taken if record}.values()):
            return 0
        if not self._site.store.exists:  # So that a refusal does not leave a new, empty store behind.
            _require_enough_frames(self._recipe, sum(record.frames for record in new))
            self._require_theirs(new)
        with self._site.store.writing() as db, cohort.kept_current(db):
            adopt(self._site, db, self._recipe)
            identity.adopt(self._site, db)
            self._require_theirs(new, db)
            # Another process may have enrolled the same captures meanwhile.
            raced = db.enrolment_ids(self.name) - self._before
            fresh = [record for record in new if record.id not in raced]
            add(db, self._recipe, self.name, fresh)
        return len(fresh)

    def _require_theirs(self, new: Iterable[Record], db: Transaction | None = None) -> None:
        if self._matcher is not None:
            faces = [self._faces[record.digest] for record in new]
            identity.require_theirs(self._matcher, self._site.gallery(db), self.name, faces, self._force)


def _known(store: Database, name: str, seen: Observation, recipe: Recipe, matching: bool) -> tuple[int, bool]:
    """How many simulations the store has of this condition, and whether the person has this capture, whole.

    A capture that was enrolled before some network or the matcher was to be had is enrolled again, to gain from it.
    """
    if not store.exists:
        return 0, False
    with store.reading() as db:
        known, same = db.count_simulations(seen.condition), db.read_enrolments(name, seen.digest)
    try:
        whole = any(
            Observation.from_bytes(record.samples).has(recipe.features.names)
            for record in same
            if not record.learned and (record.embedding or not matching)
        )
    except ValueError:
        whole = False
    return known - sum(record.simulations for record in same if record.condition == seen.condition), whole


def add(db: Transaction, recipe: Recipe, name: str, new: Sequence[Record]) -> None:
    """Each replaces any enrolment of the same pixels that the person has."""
    if any(db.is_taught(record.digest) for record in new):
        raise EnrolmentError(
            f"a presentation of {name!r} has been taught as an attack, so it cannot be enrolled"
        )
    db.add_enrolments(name, new)
    subject = db.read_subject(name)
    if sum(not one.learned for one in subject.enrolments) > MAX_ENROLMENTS:
        raise LimitError(f"{name!r} would be over the limit of {MAX_ENROLMENTS} enrolments")
    _require_enough_frames(recipe, sum(one.frames for one in subject.enrolments))


def _require_enough_frames(recipe: Recipe, frames: int) -> None:
    if frames < (needed := max(cue.min_frames for cue in recipe.policy.cues)):
        raise EnrolmentError(f"the one-class model needs {needed} usable frames, and would have {frames}")


def enrol(site: Site, name: str, media: Sequence[Media], force: bool, progress: Progress) -> Enrolled:
    if not media:
        raise InputError("enrolment needs at least one image, video or folder of frames")
    enroller = Enroller(site, name, len(media), force=force)
    taken = parallel_map(enroller.read, media)
    added = enroller.commit(record for _, record in zip(progress(media), taken, strict=True))
    with site.store.reading() as db:
        return Enrolled(db.read_subject(enroller.name), added)


def remove(site: Site, name: str, enrolment: str | None = None) -> None:
    """A person, or the one enrolment of theirs that has this id."""
    with site.store.writing() as db, cohort.kept_current(db):
        if enrolment is None:
            db.remove_subject(name)
        else:
            db.remove_enrolment(name, enrolment)
    site.forget()


def require_not_enrolled(store: Database, observation: Observation, role: str) -> None:
    if names := store.read(lambda db: db.enrolled_as(observation.digest), list[str]()):
        raise InputError(f"{observation.media} is an enrolment of {names[0]!r}, so it cannot serve as {role}")
