"""The library's main object."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

from bonaface import visible
from bonaface.errors import InputError, needing_extra, unknown_subject
from bonaface.features.availability import pin, pin_hashes, runnable
from bonaface.features.extractor import preload
from bonaface.machine import Progress, started
from bonaface.media.presentations import Channels, Media, Presentation, Still, in_rgb, open_presentation
from bonaface.names import clean_name
from bonaface.recipes.choice import choose_recipe
from bonaface.recipes.cues import Taught
from bonaface.recipes.presets import DEFAULT
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Result
from bonaface.store.database import Database, Location
from bonaface.visible.inspection import Inspected, inspect
from bonaface.visible.model_cache import ModelCache
from bonaface.visible.observation import Observation
from bonaface.visible.observer import Observing, observe
from bonaface.visible.scorer import Judgement, Scorer

if TYPE_CHECKING:
    from bonaface.media.feeds import Source
    from bonaface.store.contents import Record, Subject
    from bonaface.visible.calibration import Calibration
    from bonaface.visible.enrolment import BulkEnrolled, Draft, Enrolled
    from bonaface.visible.stream import Stream
    from bonaface.visible.visits import Preview, Visit


class Verifier:
    """Tells live faces from attacks, and fits itself to your cameras from genuine captures.

    Threads may share a verifier, and processes a store. Wherever a method takes `channels`, give `bgr` for
    OpenCV's arrays. A `box` is the x, y, width and height of the face to judge in a picture.

    Parameters
    ----------
    store : an SQLite file or a `postgresql://` URL. By default, a file in the user's data folder.
    preset, recipe : a preset's name, or a TOML file, for a new store. A store keeps the recipe it began with.
    device : `cpu` or `cuda`.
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
        self._models = ModelCache(self.store, self._wanted or DEFAULT)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the store's connections."""
        self.store.close()

    @property
    def recipe(self) -> Recipe:
        """The store's recipe or, before the first enrolment, the one that it will get, as it runs here and now."""
        return runnable(self._chosen_recipe())

    @property
    def threshold(self) -> float:
        """The lowest score that is `live`."""
        return self._models.any_scorer(None).threshold

    def evidence(self, name: str | None = None) -> list[str]:
        """The names of the cues that judge this person, or a stranger."""
        return [cue.settings.name for cue in self._models.any_scorer(_claim(name)).cues]

    def prepare(self) -> None:
        """Make or migrate the store and load the networks, so that a fault shows now and not at the first login."""
        with self.store.writing():
            pass
        preload(self.recipe, self.device)

    def verify(
        self, name: str, media: Media, *, channels: Channels = "rgb", box: Sequence[float] | None = None
    ) -> Result:
        """Judge one presentation by someone who claims to be `name`. It does not check who they are."""
        return self._judge_media(clean_name(name), in_rgb(media, channels), box).result

    def check(
        self, media: Media, *, channels: Channels = "rgb", box: Sequence[float] | None = None
    ) -> Result:
        """Judge one presentation by anyone. It needs no store, and gains from one that knows the camera."""
        return self._judge_media(None, in_rgb(media, channels), box).result

    def check_faces(self, media: Still, *, channels: Channels = "rgb") -> list[Result]:
        """`check` each face of a picture, from left to right. Every result has its `box`, even a retry."""
        scorer = self._models.scorer(None)
        picture = visible.group_picture.GroupPicture(scorer.recipe, in_rgb(media, channels))
        results = [(scorer.judge(picture.observe(box, self.device)).result, box) for box in picture.boxes()]
        return [replace(result, box=result.box or tuple(map(round, box))) for result, box in results]

    def explain(
        self,
        name: str | None,
        media: Media,
        picture: str | os.PathLike[str],
        *,
        channels: Channels = "rgb",
        box: Sequence[float] | None = None,
    ) -> Result:
        """`verify`, or `check` if `name` is None, and save a picture of the evidence."""
        from bonaface.outputs import PICTURE, require_replaceable

        with needing_extra("reports"):
            from bonaface.visible.explanation import draw

        require_replaceable(picture, PICTURE)
        judgement = self._judge_media(_claim(name), in_rgb(media, channels), box)
        draw(judgement, picture)
        return judgement.result

    def guide(self, media: Media, *, channels: Channels = "rgb") -> Reason | None:
        """What keeps the first frame from being judged, or None. It says nothing of liveness."""
        with open_presentation(in_rgb(media, channels)) as presentation:
            return inspect(self.recipe, next(presentation.read([0]))).fault

    def stream(self, name: str | None, frames: int = 30, *, channels: Channels = "rgb") -> Stream:
        """Start a presentation that is judged once `frames` have been pushed. With no name, as `check` does."""
        scorer = partial(self._models.scorer, _claim(name))
        return visible.stream.Stream(
            partial(inspect, scorer().recipe),
            lambda clip: self._judge(scorer(), clip).result,
            frames,
            channels,
        )

    def watch(
        self, source: Source, name: str | None = None, *, preview: Callable[[Preview], None] | None = None
    ) -> Generator[Visit]:
        """A result each time that somebody steps up to a camera, as `check` gives or, with a `name`, as `verify` does.

        `source` is a camera's number, the URL of an RTSP or MJPEG stream, or a video file. `preview` gets each frame.
        """
        from bonaface.media.feeds import moments, source_name

        scorer = partial(self._models.scorer, _claim(name))
        preload(recipe := scorer().recipe, self.device)

        def judge(looks: Sequence[Inspected]) -> Result:
            clip = Presentation(source_name(source), len(looks), lambda at: (looks[n].frame for n in at))
            inspected, now = {look.frame: look for look in looks}.__getitem__, scorer()
            return now.judge(
                observe(now.recipe, clip, recipe.probe_frames, self.device, inspect_frame=inspected)
            ).result

        with closing(moments(source)) as feed:
            yield from visible.visits.Door(partial(inspect, recipe), judge).watch(feed, preview)

    def enroll(
        self,
        name: str,
        *media: Media,
        force: bool = False,
        channels: Channels = "rgb",
        progress: Progress = iter,
    ) -> Enrolled:
        """Add genuine presentations of a person. If any is refused, nothing is stored.

        One that looks like an attack is refused unless `force` is given. It is then flagged, and serves this person
        alone.
        """
        if not media:
            raise InputError("enrolment needs at least one image, video or folder of frames")
        draft = self._draft(name, len(media), force)
        with started(partial(self._record, draft, in_rgb(item, channels)) for item in media) as futures:
            added = draft.commit(future.result() for _, future in zip(progress(media), futures, strict=True))
        return visible.enrolment.Enrolled(self.subject(name), added)

    def enroll_from(self, source: str | os.PathLike[str], *, progress: Progress = iter) -> BulkEnrolled:
        """Enrol everyone in a manifest, or in a folder that has a subfolder for each person.

        A capture that is refused stops no others, and one that is enrolled already is passed over.
        """
        from bonaface.visible.people import list_people

        people, refused = list_people(source)
        done = visible.enrolment.BulkEnrolled(refused=refused)
        for name, paths in progress(list(people.items())):
            draft, taken = self._draft(name, len(paths), force=False), []
            with started(partial(self._record, draft, path) for path in paths) as futures:
                for future in futures:
                    with done.noting_refusals():
                        taken.append(future.result())
            with done.noting_refusals():
                if not taken:
                    raise InputError(f"{name!r} has no capture that could be enrolled")
                done.added[draft.name] = draft.commit(taken)
                done.unchanged += len(taken) - done.added[draft.name]
        return done

    def subjects(self) -> list[Subject]:
        """Everyone who is enrolled, by name."""
        if not self.store.exists:
            return []
        with self.store.reading() as db:
            return db.list_subjects()

    def has_subjects(self) -> bool:
        """Whether anyone is enrolled."""
        if not self.store.exists:
            return False
        with self.store.reading() as db:
            return bool(db.names(1))

    def subject(self, name: str) -> Subject:
        name = clean_name(name)
        with self.store.reading() as db:
            found = db.list_subjects(name)
        if not found:
            raise unknown_subject(name)
        return found[0]

    def remove(self, name: str, enrolment_id: str | None = None) -> None:
        """Erase a person from the store and from every model, or only their enrolment of this `id`."""
        visible.enrolment.remove(self.store, self.subject(name).name, enrolment_id)
        self._models.forget()

    def teach(
        self, *media: Media, attack_type: str, channels: Channels = "rgb", progress: Progress = iter
    ) -> int:
        """Refine every model with presentations that are known attacks. Return how many were new."""
        attack_type, recipe = clean_name(attack_type, "type of attack"), runnable(self._stored_recipe())
        if not recipe.cues_of(Taught):
            raise InputError("this store's recipe learns from genuine captures alone, and cannot be taught")
        attacks = []
        for item in progress(media):
            seen = self._observe(recipe, in_rgb(item, channels))
            visible.enrolment.require_usable(seen.observation)
            self._require_unseen(seen.observation, "an attack")
            attacks.append(seen.complete())
        return visible.enrolment.teach(self.store, attack_type, attacks)

    def unteach(self, attack_type: str) -> int:
        """Undo all teaching of one type of attack. Return how many presentations were forgotten."""
        self._stored_recipe()
        return visible.enrolment.unteach(self.store, clean_name(attack_type, "type of attack"))

    def lessons(self) -> dict[str, int]:
        """How many presentations of each type of attack have been taught."""
        with self.store.reading() as db:
            return db.count_lessons()

    def calibrate(
        self,
        captures: Sequence[tuple[str | None, Media]],
        bpcer: float,
        *,
        channels: Channels = "rgb",
        progress: Progress = iter,
    ) -> Calibration:
        """Raise the store's threshold as far as refuses at most a share `bpcer` of genuine captures.

        `captures` pairs each genuine presentation with its subject, or with None if that is unknown. Someone who is
        not enrolled is judged as `check` does. They must be independent of each other and of the enrolments.
        """
        visible.calibration.require_enough(len(captures), bpcer)
        recipe, enrolled = self._stored_recipe(), {subject.name for subject in self.subjects()}
        names, scores, seen = [], [], dict[str, str]()
        for name, media in progress(captures):
            scorer = self._models.scorer(name if (name := _claim(name)) in enrolled else None)
            with open_presentation(in_rgb(media, channels)) as presentation:
                capture = observe(
                    scorer.recipe, presentation, recipe.enrolment_frames, identify=True
                ).observation
                score = self._judge(scorer, presentation).result.score
            if score is None:
                continue
            self._require_unseen(capture, "a fresh capture")
            if capture.digest in seen:
                raise InputError(
                    f"{capture.media} repeats {seen[capture.digest]}; captures must be independent"
                )
            seen[capture.digest] = capture.media
            names.append(name)
            scores.append(score)
        threshold = visible.calibration.conformal_threshold(scores, bpcer)
        visible.calibration.require_representative(names, len(enrolled))
        visible.calibration.require_safe(
            threshold, recipe.threshold, list(seen.values())[scores.index(threshold)]
        )
        with self.store.writing() as db:
            db.set_threshold(threshold)
        return visible.calibration.Calibration(threshold, bpcer, len(scores), len(captures) - len(scores))

    def set_threshold(self, threshold: float) -> None:
        """Set the lowest score that is `live`, for the whole store. It cannot be below the recipe's own."""
        visible.calibration.require_in_range(threshold, self._stored_recipe())
        with self.store.writing() as db:
            db.set_threshold(float(threshold))

    def reset_threshold(self) -> None:
        """Go back to the recipe's own threshold."""
        self._stored_recipe()
        with self.store.writing() as db:
            db.set_threshold(None)

    def export_to(self, file: str | os.PathLike[str], *names: str) -> list[str]:
        """Write these people, or everyone, to a new file, with the taught attacks and the threshold."""
        return visible.transfer.export(self.store, file, [clean_name(name) for name in names])

    def import_from(self, file: Location, *, merge: bool = False) -> list[str]:
        """Add everyone from an export, or from another store. Return who was read.

        Two people of one name with no enrolment in common are an error, unless `merge` says that they are one.
        """
        return visible.transfer.import_into(self.store, file, merge=merge)

    def _draft(self, name: str, among: int, force: bool) -> Draft:
        name, recipe = clean_name(name), pin(self._chosen_recipe())
        if self._wanted is not None:
            visible.records.joint_recipe(recipe, pin_hashes(self._wanted))
        return visible.enrolment.Draft(
            self.store, recipe, self._models.any_scorer(None), name, among, force=force
        )

    def _record(self, draft: Draft, media: Media) -> Record | None:
        with draft.reading:
            seen = self._observe(draft.site.recipe, media)
        return draft.record(seen.observation, seen.complete)

    def _judge_media(self, name: str | None, media: Media, box: Sequence[float] | None) -> Judgement:
        scorer = self._models.scorer(name)
        if box is not None:
            picture = visible.group_picture.GroupPicture(scorer.recipe, media)  # type: ignore[arg-type]
            return scorer.judge(picture.observe(box, self.device))
        with open_presentation(media) as presentation:
            return self._judge(scorer, presentation)

    def _judge(self, scorer: Scorer, presentation: Presentation) -> Judgement:
        return scorer.judge(observe(scorer.recipe, presentation, scorer.recipe.probe_frames, self.device))

    def _observe(self, recipe: Recipe, media: Media) -> Observing:
        """A presentation that is to be stored."""
        with open_presentation(media) as presentation:
            return observe(recipe, presentation, recipe.enrolment_frames, self.device, identify=True)

    def _chosen_recipe(self) -> Recipe:
        if self.store.exists:
            with self.store.reading() as db:
                if (stored := db.read_site().recipe) is not None:
                    return visible.records.parse_recipe(stored)
        return self._wanted or DEFAULT

    def _stored_recipe(self) -> Recipe:
        with self.store.reading() as db:
            return visible.records.recipe_of(db.read_site(), self.store.name)

    def _require_unseen(self, observation: Observation, role: str) -> None:
        with self.store.reading() as db:
            names = db.enrolled_as(observation.digest)
        if names:
            raise InputError(
                f"{observation.media} is an enrolment of {names[0]!r}, so it cannot serve as {role}"
            )


def _claim(name: str | None) -> str | None:
    return None if name is None else clean_name(name)
