"""Changes to who and what a store knows. Each is one short transaction: no network and no fit runs inside it."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from bonaface.errors import EnrolmentError, InputError, LimitError
from bonaface.features.availability import pin_hashes
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Verdict
from bonaface.store.contents import Record, Subject
from bonaface.store.database import Database
from bonaface.visible import cohort, records
from bonaface.visible.decision import decide
from bonaface.visible.observation import Observation
from bonaface.visible.scorer import Scorer

if TYPE_CHECKING:
    from bonaface.store.transaction import Transaction

MAX_ENROLMENTS = 500  # for one subject
MIN_SIMULATIONS = 4  # of each kind, so that a person does not depend on others who may be removed


@dataclass(frozen=True)
class Enrolled:
    """A subject after `Verifier.enroll`, and how many of the call's presentations were new."""

    subject: Subject
    added: int


@dataclass
class BulkEnrolled:
    """How many presentations were `added` for each person, how many were there already, and why any were refused."""

    added: dict[str, int] = field(default_factory=dict)
    unchanged: int = 0
    refused: list[str] = field(default_factory=list)

    @contextmanager
    def noting_refusals(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.refused.append(str(error))


def require_usable(observation: Observation) -> None:
    """A quarter of the segments will do, since a folder of photos may have many that are of no use."""
    if 3 * len(observation) < len(observation.faults):
        reasons = observation.commonest_faults
        raise EnrolmentError(
            f"{observation.media}: too few usable faces ({', '.join(reasons)}). {reasons[0].advice}", reasons
        )


def simulations_for(recipe: Recipe, among: int, known: int = 0) -> int:
    """For one `among` so many presentations, where the store has `known` ones of its camera and light."""
    return math.ceil(max(recipe.simulations - known, min(MIN_SIMULATIONS, recipe.simulations)) / among)


def objection(site: Scorer, observation: Observation) -> Reason | None:
    """Why a capture looks like an attack to what the store knows so far, or None if it does not."""
    faces = replace(observation, faults=())
    scores = site.score(faces)
    result = decide(site.recipe, faces, scores, site.recipe.threshold)
    if result.verdict is Verdict.ATTACK:
        return result.reasons[0]
    return next((reason for reason, objected in scores.objections.items() if objected.mean() > 1 / 2), None)


class Draft:
    """One person's enrolment from so many presentations. Nothing is stored until `commit`. `recipe` is pinned."""

    def __init__(
        self, store: Database, recipe: Recipe, site: Scorer, name: str, among: int, *, force: bool = False
    ) -> None:
        self.site, self.name = site, name
        self._store, self._recipe, self._among, self._force = store, recipe, among, force
        self._before = _ids(store, name)
        # Its presentations may share an open file, or an image that is not loaded.
        self.reading = threading.Lock()

    def record(self, seen: Observation, complete: Callable[[int], Observation]) -> Record | None:
        """Take or refuse a presentation, or give None if the person has it. Threads may call this at once.

        `complete` gives it whole, with so many simulations of each kind.
        """
        require_usable(seen)
        known, whole = _known(self._store, self.name, seen, self.site.recipe)
        if whole:
            return None
        observation = complete(simulations_for(self.site.recipe, self._among, known))
        if (reason := objection(self.site, observation)) and not self._force:
            raise EnrolmentError(
                f"{seen.media} looks like a print or a screen ({reason}); if you know that it is genuine, "
                "enrol it with `force`",
                (reason,),
            )
        return records.record_of(observation, flagged=reason is not None)

    def commit(self, taken: Iterable[Record | None]) -> int:
        """Store all or none, and return how many were new."""
        if not (new := {record.digest: record for record in taken if record}.values()):
            return 0
        if not self._store.exists:  # So that a refusal does not leave a new, empty store behind.
            _require_enough_frames(self._recipe, sum(record.frames for record in new))
        with self._store.writing() as db, cohort.kept_current(db):
            adopt(db, self._recipe)
            # Another process may have enrolled the same captures meanwhile.
            raced = db.enrolment_ids(self.name) - self._before
            fresh = [record for record in new if record.id not in raced]
            add(db, self._recipe, self.name, fresh)
        return len(fresh)


def _ids(store: Database, name: str) -> set[str]:
    if not store.exists:
        return set()
    with store.reading() as db:
        return db.enrolment_ids(name)


def _known(store: Database, name: str, seen: Observation, recipe: Recipe) -> tuple[int, bool]:
    """How many simulations the store has of this condition, and whether the person has this capture, whole.

    A capture that was enrolled before some network was to be had is enrolled again, to gain its features.
    """
    if not store.exists:
        return 0, False
    with store.reading() as db:
        known, same = db.count_simulations(seen.condition), db.read_enrolments(name, seen.digest)
    try:
        whole = any(Observation.from_bytes(record.samples).has(recipe.features) for record in same)
    except ValueError:
        whole = False
    return known - sum(record.simulations for record in same if record.condition == seen.condition), whole


def adopt(db: Transaction, recipe: Recipe) -> None:
    stored = db.read_site().recipe
    joint = (
        recipe if stored is None else records.joint_recipe(pin_hashes(records.parse_recipe(stored)), recipe)
    )
    db.set_recipe(joint.to_json())


def add(db: Transaction, recipe: Recipe, name: str, new: Sequence[Record]) -> None:
    """Each replaces any enrolment of the same pixels that the person has."""
    if any(db.is_taught(record.digest) for record in new):
        raise EnrolmentError(
            f"a presentation of {name!r} has been taught as an attack, so it cannot be enrolled"
        )
    db.add_enrolments(name, new)
    (subject,) = db.list_subjects(name)
    if len(subject.enrolments) > MAX_ENROLMENTS:
        raise LimitError(f"{name!r} would be over the limit of {MAX_ENROLMENTS} enrolments")
    _require_enough_frames(recipe, sum(one.frames for one in subject.enrolments))


def _require_enough_frames(recipe: Recipe, frames: int) -> None:
    if frames < (needed := max(cue.min_frames for cue in recipe.cues)):
        raise EnrolmentError(f"the one-class model needs {needed} usable frames, and would have {frames}")


def remove(store: Database, name: str, enrolment: str | None = None) -> None:
    """A person, or the one enrolment of theirs that has this id."""
    with store.writing() as db, cohort.kept_current(db):
        if enrolment is None:
            db.remove_subject(name)
        else:
            db.remove_enrolment(name, enrolment)


def teach(store: Database, attack_type: str, observations: Sequence[Observation]) -> int:
    """Return how many of the attacks were new."""
    new = [records.record_of(observation) for observation in observations]
    with store.writing() as db:
        return sum(db.add_lesson(attack_type, record) for record in new)


def unteach(store: Database, attack_type: str) -> int:
    """Return how many were dropped."""
    with store.writing() as db:
        if not (dropped := db.remove_lessons(attack_type)):
            raise InputError(f"no attack of the type {attack_type!r} has been taught")
        return dropped
