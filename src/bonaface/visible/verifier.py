"""The library's main object."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

from bonaface.errors import InputError
from bonaface.features.extractor import extract, pin
from bonaface.media.presentations import Media, open_presentation
from bonaface.outputs import PICTURE, require_replaceable
from bonaface.recipes.files import choose_recipe
from bonaface.recipes.presets import PRESETS
from bonaface.recipes.recipe import Contrast, Recipe
from bonaface.results import Result
from bonaface.store import queries
from bonaface.store.database import Database, Location
from bonaface.store.queries import Capture, Subject, clean_name
from bonaface.visible.judge import Bench, Judgement
from bonaface.visible.records import parse_recipe, recipe_of, require_same_recipe
from bonaface.visible.samples import Kind, Samples
from bonaface.visible.stream import Stream
from bonaface.visible.survey import Survey, look, survey
from bonaface.visible.thresholds import Calibration, conformal_threshold, require_enough, require_safe

Progress = Callable[[Sequence[Any]], Iterable[Any]]
"""Wraps the presentations of a long call, as `tqdm` does."""


@dataclass(frozen=True)
class Enrolled:
    """A subject after `Verifier.enroll`, and how many of the call's presentations were new."""

    subject: Subject
    added: int


class Verifier:
    """Enrols people from genuine captures, and tells their live faces from attacks.

    Threads may share a verifier, and processes a store.

    Parameters
    ----------
    store : an SQLite file or a `postgresql://` URL. By default, a file in the user's data folder.
    preset, recipe : a preset's name, or a TOML file, for a new store. A store keeps the recipe it began with.
    device : `cpu`, or `cuda` with the `torch` extra.
    """

    def __init__(
        self,
        store: Location | None = None,
        *,
        preset: str | None = None,
        recipe: Recipe | str | os.PathLike[str] | None = None,
        device: str = "cpu",
    ) -> None:
        self.store = Database(store)
        self.device = device
        self._wanted = choose_recipe(preset, recipe)
        self._bench = Bench(self.store, device)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store's connections."""
        self.store.close()

    @property
    def recipe(self) -> Recipe:
        """The store's recipe or, before the first enrolment, the one that it will get."""
        if self.store.exists:
            with self.store.reading() as db:
                stored = queries.read_site(db).recipe
            if stored is not None:
                return parse_recipe(stored)
        return pin(self._wanted or PRESETS["default"])

    def verify(self, name: str, media: Media) -> Result:
        """Judge one presentation by someone who claims to be `name`. It does not check who they are."""
        return self._judge(clean_name(name), media).result

    def check(self, media: Media) -> Result:
        """Judge one presentation by someone who need not be enrolled, from the people who are."""
        return self._judge(None, media).result

    def explain(self, name: str | None, media: Media, picture: str | os.PathLike[str]) -> Result:
        """`verify`, or `check` if `name` is None, and save a picture of the evidence."""
        from bonaface.visible.explanation import draw

        require_replaceable(picture, PICTURE)
        judgement = self._judge(None if name is None else clean_name(name), media)
        draw(self.recipe, judgement, picture)
        return judgement.result

    def stream(self, name: str | None, frames: int = 30) -> Stream:
        """Start a presentation that is judged once `frames` have been pushed. With no name, as `check` does."""
        name = None if name is None else clean_name(name)
        recipe = self._bench.judge(name).scorer.recipe
        return Stream(partial(look, recipe), lambda clip: self._bench.judge(name)(clip).result, frames)

    def enroll(self, name: str, *media: Media, progress: Progress = iter) -> Enrolled:
        """Add genuine presentations of a person. If any is refused, nothing is stored."""
        # These import SciPy, which verifying does without.
        from bonaface.visible import roster, training

        name, recipe = clean_name(name), self.recipe
        if not media:
            raise InputError("enrolment needs at least one image, video or folder of frames")
        if self._wanted is not None:
            detector = recipe.detector if self._wanted.detector == "auto" else self._wanted.detector
            require_same_recipe(recipe, pin(self._wanted.model_copy(update={"detector": detector})))
        captures: dict[str, Capture] = {}
        for item in progress(media):
            found = _survey(recipe, item)
            training.require_usable(found)
            if found.digest not in captures and name not in self._enrolled_as(found):
                samples = training.draw_samples(recipe, found, among=len(media), device=self.device)
                captures[found.digest] = Capture(found.digest, len(found.usable), samples.to_bytes())
        added = roster.enrol(self.store, recipe, name, list(captures.values()))
        return Enrolled(self.subject(name), added)

    def subjects(self) -> list[Subject]:
        """Everyone who is enrolled, by name."""
        if not self.store.exists:
            return []
        with self.store.reading() as db:
            return queries.list_subjects(db)

    def subject(self, name: str) -> Subject:
        name = clean_name(name)
        with self.store.reading() as db:
            found = queries.list_subjects(db, name)
        if not found:
            raise queries.unknown_subject(name)
        return found[0]

    def remove(self, name: str) -> None:
        """Erase a person from the store, and from every model in it."""
        from bonaface.visible import roster

        roster.remove(self.store, self._stored_recipe(), self.subject(name).name)
        self._bench.forget()

    def teach(self, *media: Media, attack_type: str, progress: Progress = iter) -> int:
        """Refine every model with presentations that are known attacks. Return how many were new."""
        from bonaface.visible import roster, training

        attack_type, recipe = clean_name(attack_type, "type of attack"), self._stored_recipe()
        if not isinstance(recipe.model, Contrast):
            raise InputError("the one-class model learns from genuine captures alone, and cannot be taught")
        captures = []
        for item in progress(media):
            found = _survey(recipe, item)
            training.require_usable(found)
            self._require_unseen(found, "an attack")
            samples = Samples.of(extract(recipe, found.shots, self.device, experts=False), Kind.TAUGHT)
            captures.append(Capture(found.digest, len(found.usable), samples.to_bytes()))
        return roster.teach(self.store, recipe, attack_type, captures)

    def unteach(self, attack_type: str) -> int:
        """Undo all teaching of one type of attack. Return how many presentations were forgotten."""
        from bonaface.visible import roster

        return roster.unteach(self.store, self._stored_recipe(), clean_name(attack_type, "type of attack"))

    def lessons(self) -> dict[str, int]:
        """How many presentations of each type of attack have been taught."""
        with self.store.reading() as db:
            return queries.count_lessons(db)

    def calibrate(
        self, captures: Sequence[tuple[str | None, Media]], bpcer: float, *, progress: Progress = iter
    ) -> Calibration:
        """Set the store's threshold so that at most a share `bpcer` of genuine captures is called an attack.

        `captures` pairs each genuine presentation with its subject, or with None to judge it as `check` does.
        They must be independent of each other and of the enrolments.
        """
        require_enough(len(captures), bpcer)
        recipe, scores, seen = self._stored_recipe(), [], dict[str, str]()
        for name, media in progress(captures):
            judge = self._bench.judge(None if name is None else clean_name(name))
            with open_presentation(media) as presentation:
                found = survey(presentation, recipe.enrolment_frames, partial(look, recipe))
                result = judge(presentation).result
            # A close-up is scored from the threshold, and so says nothing about where that should be.
            if result.score is None or any(sighting.close_up for sighting in found.usable):
                continue
            self._require_unseen(found, "a fresh capture")
            if found.digest in seen:
                raise InputError(f"{found.media} repeats {seen[found.digest]}; captures must be independent")
            seen[found.digest] = found.media
            scores.append(result.score)
        threshold = conformal_threshold(scores, bpcer)
        if isinstance(recipe.model, Contrast):
            require_safe(threshold, list(seen.values())[scores.index(threshold)])
        with self.store.writing() as db:
            queries.set_threshold(db, threshold)
        return Calibration(threshold, bpcer, len(scores), len(captures) - len(scores))

    def reset_threshold(self) -> None:
        """Undo calibration."""
        self._stored_recipe()
        with self.store.writing() as db:
            queries.set_threshold(db, None)

    def export_to(self, file: str | os.PathLike[str], *names: str) -> list[str]:
        """Write these people, or the whole store, to a new file. Return who was written."""
        from bonaface.visible import roster

        return roster.export(self.store, file, [clean_name(name) for name in names])

    def import_from(self, file: Location) -> list[str]:
        """Add everyone from an export, or from another store. Return who was read."""
        from bonaface.visible import roster

        with Verifier(file) as source:
            return roster.transfer(source.store, self.store)

    def _judge(self, name: str | None, media: Media) -> Judgement:
        judge = self._bench.judge(name)
        with open_presentation(media) as presentation:
            return judge(presentation)

    def _stored_recipe(self) -> Recipe:
        with self.store.reading() as db:
            return recipe_of(queries.read_site(db), self.store.name)

    def _enrolled_as(self, found: Survey) -> list[str]:
        if not self.store.exists:
            return []
        with self.store.reading() as db:
            return queries.enrolled_as(db, found.digest)

    def _require_unseen(self, found: Survey, role: str) -> None:
        if names := self._enrolled_as(found):
            raise InputError(f"{found.media} is an enrolment of {names[0]!r}, so it cannot serve as {role}")


def _survey(recipe: Recipe, media: Media) -> Survey:
    with open_presentation(media) as presentation:
        return survey(presentation, recipe.enrolment_frames, partial(look, recipe))
