"""What the routes share, and the checks that run before any of them reads a body."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Annotated

import numpy as np
from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from bonaface.attempts import Attempts, Case, ChallengeOptions, Photo
from bonaface.errors import InputError, StoreError
from bonaface.media.presentations import Media
from bonaface.names import clean_name
from bonaface.recipes.recipe import Recipe
from bonaface.results import Result
from bonaface.service.bodies import MEDIA, Fields, receive
from bonaface.service.config import ServiceConfig, default_challenges
from bonaface.service.monitoring import Metrics
from bonaface.service.pools import PixelBudget, WorkerPool
from bonaface.service.provenance import Provenance
from bonaface.service.replies import Account, Decision
from bonaface.service.trail import Trail
from bonaface.service.uploads import File, Upload, sha256
from bonaface.store.attempts import Applicant
from bonaface.visible.judging.matching import Reference
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.verifier import Verifier


class State:
    """A running service. Each kind of work has its own workers, so no login queues behind enrolments or previews."""

    def __init__(self, verifier: Verifier, config: ServiceConfig) -> None:
        self.verifier, self.config = verifier, config
        self.attempts = Attempts(verifier.store, config.attempts)
        self.trail = Trail(verifier.store, config.trail_key or config.key, config.keep_days)
        self.judging = WorkerPool("judging", config.workers, config.queue)
        self.learning = WorkerPool("learning", 1, config.queue // 4)
        self.guiding = WorkerPool("guiding", 1, config.queue // 4)
        # A thread each, so that the verdict on one person holds up nobody else's prompts.
        at_once = config.challenges.at_once or default_challenges(verifier.recipe)
        self.challenging = WorkerPool("challenge", at_once, 0)
        self._pixels = PixelBudget(config.pixels, config.small_picture)
        self.pools = self.judging, self.learning, self.guiding, self.challenging
        self.metrics = Metrics(self.pools)
        self.require_safe_recipe()
        verifier.prepare()

    async def process[Value](
        self,
        pool: WorkerPool,
        request: Request,
        work: Callable[[Upload], Value],
        limit: int | None = None,
        takes: Fields = (MEDIA,),
    ) -> Value:
        """Take a place in a pool, read the upload, and work on it in one of the pool's threads."""
        with pool.place():
            return await self.process_in_place(pool, request, work, limit, takes)

    async def process_in_place[Value](
        self,
        pool: WorkerPool,
        request: Request,
        work: Callable[[Upload], Value],
        limit: int | None = None,
        takes: Fields = (MEDIA,),
    ) -> Value:
        """The same, for a caller who has the place already."""

        def within_budget(upload: Upload) -> Value:
            with self._pixels.holding(upload.pixels()):
                return work(upload)

        async with receive(
            request, limit or self.config.max_upload, self.config.upload_seconds, takes
        ) as decode:
            return await pool.run(lambda: within_budget(decode()))

    def is_key(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(), self.config.key.encode())

    def photo(self, file: File) -> Photo:
        self.require_matcher()
        return Photo(sha256(file), self.verifier.reference(Upload([file]).picture()).embedding.tolist())

    def judge(self, case: Case, media: Media) -> Result:
        """`verify`, `identify` or `check`. Follow it with `record`."""
        if case.subject is not None:
            return self.verifier.verify(case.subject, media)
        with self.checking():
            if case.identify:
                return self.verifier.identify(media)
            return self.verifier.check(media, reference=_reference(case.photo))

    def challenge(self, case: Case, options: ChallengeOptions) -> Challenge:
        self.require_safe_recipe()
        return self.verifier.challenge(
            case.subject,
            reference=_reference(case.photo),
            identify=case.identify,
            moves=options.moves,
            pace=options.pace,
        )

    def record(self, kind: str, case: Case, result: Result, media_sha256: str, **fields: object) -> None:
        """Log a decision and, if decisions are kept, keep it. Give out none for which this has failed."""
        if kind == "spectral":
            made_by = Provenance(models=(f"spectral@{self.config.spectral_sha256}",))
        else:
            matcher = None if result.similarity is None else self.verifier.matcher
            # Another process may change the store's recipe at any time.
            made_by = Provenance.of(self.require_safe_recipe(), matcher.name if matcher else None)
        account = Account(
            time=datetime.now(UTC),
            kind=kind,
            subject=case.subject,
            applicant=case.who.id if isinstance(case.who, Applicant) else None,
            media_sha256=media_sha256,
            photo_sha256=case.photo.sha256 if case.photo else None,
            made_by=made_by,
            result=Decision.of(result, case.reference, image=False),
        )
        self.trail.keep(case, account, result.refused_image if result.image is None else result.image)
        self.metrics.decided(account, **fields)

    def require_safe_recipe(self) -> Recipe:
        if (recipe := self.verifier.recipe).policy.is_research and not self.config.research:
            raise StoreError(
                f"the recipe {recipe.name!r} judges by the one-class model alone, which is no better than chance on "
                "another day; to serve it for research, give --research"
            )
        return recipe

    def require_matcher(self) -> None:
        if self.verifier.matcher is None:
            raise HTTPException(
                409, "telling who someone is needs a matcher: start the service with --matcher"
            )

    def can_check(self) -> bool:
        """Whether there is anything to judge a stranger by."""
        recipe = self.verifier.recipe
        return not recipe.policy.is_research and (
            bool(recipe.features.classifiers) or self.verifier.has_subjects()
        )

    def require_checkable(self) -> None:
        self.require_safe_recipe()
        if not self.can_check():
            needs = "the MiniFASNet pair or someone enrolled, and a recipe that is not for research"
            raise HTTPException(409, f"judging a stranger needs {needs}")

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Around a check of strangers. Whether the store is at fault is asked only once the library has refused."""
        try:
            yield
        except InputError:
            self.require_checkable()
            raise

    def require_anyone(self) -> None:
        """An empty store is the caller's to mend, unlike other faults of a store."""
        if not self.verifier.has_subjects():
            raise HTTPException(409, "nobody is enrolled yet")


def _reference(photo: Photo | None) -> Reference | None:
    return None if photo is None else Reference(np.array(photo.embedding, np.float32))


async def _state(request: Request) -> State:
    return request.app.state.service


type Service = Annotated[State, Depends(_state)]


def unauthorised(reason: str) -> HTTPException:
    return HTTPException(401, reason, {"WWW-Authenticate": "Bearer"})


async def _bearer(
    response: Response,
    credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
) -> str:
    if credentials is None:
        raise unauthorised("send the header Authorization: Bearer KEY")
    response.headers["Cache-Control"] = "no-store"  # What needs a secret is for no cache.
    return credentials.credentials


type Secret = Annotated[str, Depends(_bearer)]


async def require_key(service: Service, secret: Secret) -> None:
    if not service.is_key(secret):
        raise unauthorised("the API key is wrong")


def decoded(name: str, what: str = "subject's name") -> str:
    """A name from a URL or a form. Bytes that are not UTF-8 would make different names the same."""
    if "\N{REPLACEMENT CHARACTER}" in name:
        raise InputError(f"a {what} must be sent as UTF-8")
    return clean_name(name, what)


async def _name(
    name: Annotated[str, Path(description="Any text, percent-encoded. Browsers cannot send `.` or `..`.")],
) -> str:
    return decoded(name)


type Name = Annotated[str, Depends(_name)]
