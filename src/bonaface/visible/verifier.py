"""The library's main object. Each method calls the module that does its job."""

import os
from collections.abc import Callable, Generator, Iterable, Sequence
from typing import TYPE_CHECKING, Self

from bonaface.errors import InputError, needing_extra
from bonaface.features.extractor import preload
from bonaface.features.matchers import Matcher, find_matcher
from bonaface.machine import Progress
from bonaface.media.presentations import Channels, Media, Still, in_rgb
from bonaface.names import clean_name
from bonaface.outputs import PICTURE, require_replaceable
from bonaface.recipes.availability import runnable
from bonaface.recipes.extensions import Extension
from bonaface.recipes.files import RecipeSource, choose_recipe
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason, Result
from bonaface.store.contents import Subject
from bonaface.store.database import Database, Location
from bonaface.visible.enrolling import (
    adoption,
    calibration,
    enrolment,
    identity,
    learning,
    people,
    teaching,
    transfer,
)
from bonaface.visible.judging import claims
from bonaface.visible.judging.matching import Anyone, Claim, Reference
from bonaface.visible.judging.site import Site
from bonaface.visible.live import visits
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.live.prompts import MOVES
from bonaface.visible.live.stream import Stream

if TYPE_CHECKING:
    from bonaface.media.feeds import Source

type Floats = Sequence[float] | None
type Photo = Still | Reference | None
type FilePath = str | os.PathLike[str]


class Verifier:
    """Tells live faces from attacks, and fits itself to your cameras from genuine captures.

    Threads may share a verifier, and processes a store. Wherever a method takes `channels`, give `bgr` for
    OpenCV's arrays. A `box` is the x, y, width and height of the face to judge in a picture, and `seconds` are the
    times of a clip's frames, if it is not a video.

    Parameters
    ----------
    store : an SQLite file or a `postgresql://` URL. By default, a file in the user's data folder.
    preset, recipe : a preset's name, or a TOML file or its table, for a new store. `apply_recipe` changes a store's.
    device : `cpu` or `cuda`.
    extensions : your own classes of cue or encoder, for a recipe to name.
    matcher : `sface`, or your own face recogniser as a `Matcher` or as `module:object`. With one, the store identifies
        people. It remembers its matcher from the first enrolment on, and never judges without it.
    learn : with a matcher, enrol the light in which a person needed a challenge, passed it and was recognised.
    """

    def __init__(
        self,
        store: Location | None = None,
        *,
        preset: str | None = None,
        recipe: RecipeSource | None = None,
        device: str = "cpu",
        extensions: Iterable[Extension] = (),
        matcher: Matcher | str | None = None,
        learn: bool = False,
    ) -> None:
        self.store, extensions = Database(store), tuple(extensions)
        matcher = find_matcher(matcher)
        self._site = Site(
            self.store, choose_recipe(preset, recipe, extensions), device, extensions, matcher, learn
        )
        if learn and self.matcher is None:
            raise InputError("learning needs a matcher, to know whose face it learns")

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
        return runnable(self._site.chosen_recipe())

    @property
    def matcher(self) -> Matcher | None:
        """The one that was given, or else the store's."""
        return self._site.matcher()

    @property
    def threshold(self) -> float:
        """The lowest score that is `live`."""
        return self._site.any_scorer(None).threshold

    def evidence(self, name: str | None = None) -> list[str]:
        """The names of the cues that judge this person, or a stranger."""
        return [cue.name for cue in self._site.any_scorer(_claim(name)).cues]

    def prepare(self) -> None:
        """Make or migrate the store and load the networks, so that a fault shows now and not at the first login."""
        self._site.matcher()
        with self.store.writing():
            pass
        preload(self.recipe.features, self._site.device)

    def verify(
        self,
        name: str,
        media: Media,
        *,
        channels: Channels = "rgb",
        box: Floats = None,
        seconds: Floats = None,
    ) -> Result:
        """Judge one presentation by someone who claims to be `name`. Only a matcher checks who they are."""
        return claims.judge(self._site, clean_name(name), in_rgb(media, channels), box, seconds).result

    def check(
        self,
        media: Media,
        *,
        reference: Photo = None,
        channels: Channels = "rgb",
        box: Floats = None,
        seconds: Floats = None,
    ) -> Result:
        """Judge one presentation by anyone. It needs no store, and gains from one that knows the camera.

        With a matcher and a `reference`, which is an identity photo, it is `live` only for the person in that photo.
        """
        return claims.judge(
            self._site, self._photo(reference, channels), in_rgb(media, channels), box, seconds
        ).result

    def identify(
        self, media: Media, *, channels: Channels = "rgb", box: Floats = None, seconds: Floats = None
    ) -> Result:
        """With a matcher: find whom a presentation shows, as its `subject`, and judge it as `verify` would."""
        return claims.judge(self._site, Anyone(), in_rgb(media, channels), box, seconds).result

    def reference(self, photo: Still, *, channels: Channels = "rgb") -> Reference:
        """Read an identity photo once, for `check` or `challenge`. It is not judged for liveness."""
        return claims.reference(self._site, in_rgb(photo, channels))

    def _photo(self, photo: Photo, channels: Channels) -> Claim:
        return photo if isinstance(photo, Reference | None) else self.reference(photo, channels=channels)

    def check_faces(self, media: Still, *, channels: Channels = "rgb") -> list[Result]:
        """`check` each face of a picture, from left to right. Every result has its `box`, even a retry."""
        return claims.judge_faces(self._site, in_rgb(media, channels))

    def explain(
        self,
        name: str | None,
        media: Media,
        picture: FilePath,
        *,
        channels: Channels = "rgb",
        box: Floats = None,
    ) -> Result:
        """`verify`, or `check` if `name` is None, and save a picture of the evidence."""
        with needing_extra("reports"):
            from bonaface.visible.judging.explanation import draw

        require_replaceable(picture, PICTURE)
        draw(judgement := claims.judge(self._site, _claim(name), in_rgb(media, channels), box), picture)
        return judgement.result

    def guide(self, media: Media, *, channels: Channels = "rgb") -> Reason | None:
        """What keeps the first frame from being judged, or None. It says nothing of liveness."""
        return claims.guide(self._site, in_rgb(media, channels))

    def stream(self, name: str | None, frames: int = 30, *, channels: Channels = "rgb") -> Stream:
        """Start a presentation that is judged once `frames` have been pushed. With no name, as `check` does."""
        return Stream(self._site, _claim(name), frames, channels)

    def challenge(
        self,
        name: str | None = None,
        *,
        reference: Photo = None,
        identify: bool = False,
        moves: Sequence[str] = MOVES,
        pace: float = 1,
        channels: Channels = "rgb",
    ) -> Challenge:
        """Start asking someone to turn their head. With no name, they are judged as `check` or `identify` does.

        `moves` are those that may be asked for, and a `pace` of 0.5 gives twice the time for each.
        """
        if (name is not None) + (reference is not None) + identify > 1:
            raise InputError("a challenge takes at most one of a name, a reference and identify")
        claim = Anyone() if identify else _claim(name) or self._photo(reference, channels)
        return Challenge(self._site, claim, moves, pace, channels)

    def watch(
        self,
        source: Source,
        name: str | None = None,
        *,
        preview: Callable[[visits.Preview], None] | None = None,
        challenge: visits.When = "never",
        on_prompt: Callable[[visits.Prompt], None] | None = None,
        moves: Sequence[str] = MOVES,
        pace: float = 1,
    ) -> Generator[visits.Visit]:
        """A result each time that somebody steps up to a camera, as `check` gives or, with a `name`, as `verify` does.

        With a matcher and no name, it is that of `identify`.

        `source` is a camera's number, the URL of an RTSP or MJPEG stream, or a video file. `preview` gets each frame.

        A `challenge` is asked for `never`, `always`, or `if-needed`: when a look gives `unfamiliar`, or no model can
        judge a stranger. `on_prompt` gets each new prompt, to show or say. `moves` and `pace` are as in `challenge`.
        """
        return visits.watch(self._site, source, _claim(name), preview, challenge, on_prompt, moves, pace)

    def enroll(
        self,
        name: str,
        *media: Media,
        force: bool = False,
        channels: Channels = "rgb",
        progress: Progress = iter,
    ) -> enrolment.Enrolled:
        """Add genuine presentations of a person. If any is refused, nothing is stored.

        One that looks like an attack is refused unless `force` is given. It is then flagged, and serves this person
        alone. With a matcher, one that shows someone else is refused, whatever `force` says.
        """
        return enrolment.enrol(self._site, name, [in_rgb(item, channels) for item in media], force, progress)

    def enroll_from(self, source: FilePath, *, progress: Progress = iter) -> people.BulkEnrolled:
        """Enrol everyone in a manifest, or in a folder that has a subfolder for each person.

        A capture that is refused stops no others, and one that is enrolled already is passed over.
        """
        return people.enrol_everyone(self._site, source, progress)

    def subjects(self) -> list[Subject]:
        """Everyone who is enrolled, by name."""
        return self.store.read(lambda db: db.list_subjects(matching=bool(self._site.named_matcher)), [])

    def has_subjects(self) -> bool:
        return self.store.read(lambda db: bool(db.names(1)), False)

    def subject(self, name: str) -> Subject:
        with self.store.reading() as db:
            return db.read_subject(clean_name(name), matching=bool(self._site.named_matcher))

    def remove(self, name: str, enrolment_id: str | None = None) -> None:
        """Erase a person from the store and from every model, or only their enrolment of this `id`."""
        enrolment.remove(self._site, self.subject(name).name, enrolment_id)

    def forget_learned(self, name: str | None = None) -> int:
        """Remove the enrolments that were learned of a person, or of everyone. Return how many there were."""
        return learning.forget(self._site, _claim(name))

    def forget_matcher(self) -> None:
        """Erase every embedding, so that the store identifies nobody, and can be given another matcher."""
        identity.forget_matcher(self._site)

    def teach(
        self,
        *media: Media,
        attack_type: str,
        shows: str | None = None,
        channels: Channels = "rgb",
        progress: Progress = iter,
    ) -> int:
        """Refine every model with presentations that are known attacks. Return how many were new.

        Those that are known to show an enrolled person, by `shows` or by the matcher, are erased with that person.
        """
        shows = None if shows is None else self.subject(shows).name
        attacks = (in_rgb(item, channels) for item in progress(media))
        return teaching.teach(self._site, clean_name(attack_type, "type of attack"), attacks, shows)

    def unteach(self, attack_type: str) -> int:
        """Undo all teaching of one type of attack. Return how many presentations were forgotten."""
        return teaching.unteach(self._site, clean_name(attack_type, "type of attack"))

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
    ) -> calibration.Calibration:
        """Raise the store's threshold as far as refuses at most a share `bpcer` of genuine captures.

        `captures` pairs each genuine presentation with its subject, or with None if that is unknown. Someone who is
        not enrolled is judged as `check` does. They must be independent of each other and of the enrolments.
        """
        captures = [(_claim(name), in_rgb(media, channels)) for name, media in captures]
        return calibration.calibrate(self._site, captures, bpcer, progress)

    def set_threshold(self, threshold: float) -> None:
        """Set the lowest score that is `live`, for the whole store. It cannot be below the recipe's own."""
        calibration.set_threshold(self._site, threshold)

    def reset_threshold(self) -> None:
        """Go back to the recipe's own threshold."""
        calibration.reset_threshold(self._site)

    def apply_recipe(self, recipe: RecipeSource | None = None, *, preset: str | None = None) -> list[str]:
        """Change the store's recipe. Return who must enrol again, which is nobody if only its policy changes."""
        return adoption.apply(self._site, choose_recipe(preset, recipe, self._site.extensions))

    def export_to(self, file: FilePath, *names: str) -> list[str]:
        """Write everyone to a new file, or only these people and the taught attacks that are known to show them."""
        return transfer.export(self._site, file, [clean_name(name) for name in names])

    def import_from(self, file: Location, *, merge: bool = False) -> list[str]:
        """Add everyone from an export, or from another store. Return who was read.

        Two people of one name with no enrolment in common are an error, unless `merge` says that they are one.
        """
        return transfer.import_into(self._site, file, merge=merge)


def _claim(name: str | None) -> str | None:
    return None if name is None else clean_name(name)
