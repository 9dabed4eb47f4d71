"""What the routes share, and the checks that run before any of them reads a body."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Request, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from bonaface.attempts import Attempts, ChallengeOptions
from bonaface.errors import InputError, StoreError
from bonaface.media.presentations import Media
from bonaface.names import clean_name
from bonaface.results import Result
from bonaface.service.bodies import receive
from bonaface.service.config import ServiceConfig, default_challenges
from bonaface.service.monitoring import Metrics
from bonaface.service.pools import PixelBudget, WorkerPool
from bonaface.service.uploads import Upload
from bonaface.visible.live.challenge import Challenge
from bonaface.visible.verifier import Verifier


class State:
    """A running service. Each kind of work has its own workers, so no login queues behind enrolments or previews."""

    def __init__(self, verifier: Verifier, config: ServiceConfig) -> None:
        self.verifier, self.config = verifier, config
        self.attempts = Attempts(verifier.store, config.attempts)
        self.judging = WorkerPool("judging", config.workers, config.queue)
        self.learning = WorkerPool("learning", 1, config.queue // 4)
        self.guiding = WorkerPool("guiding", 1, config.queue // 4)
        # A thread each, so that the verdict on one person holds up nobody else's prompts.
        at_once = config.challenges.at_once or default_challenges(verifier.recipe)
        self.challenging = WorkerPool("challenge", at_once, 0)
        self._pixels = PixelBudget(config.pixels, config.small_picture)
        self.pools = self.judging, self.learning, self.guiding, self.challenging
        self.metrics = Metrics(self.pools)
        self._approved_cues: set[str] = set()
        self.require_safe_recipe()
        verifier.prepare()

    async def process[Value](
        self, pool: WorkerPool, request: Request, work: Callable[[Upload], Value], limit: int | None = None
    ) -> Value:
        """Take a place in a pool, read the upload, and work on it in one of the pool's threads."""
        with pool.place():
            return await self.process_in_place(pool, request, work, limit)

    async def process_in_place[Value](
        self, pool: WorkerPool, request: Request, work: Callable[[Upload], Value], limit: int | None = None
    ) -> Value:
        """The same, for a caller who has the place already."""

        def within_budget(upload: Upload) -> Value:
            with self._pixels.holding(upload.pixels()):
                return work(upload)

        async with receive(request, limit or self.config.max_upload, self.config.upload_seconds) as decode:
            return await pool.run(lambda: within_budget(decode()))

    def is_key(self, secret: str) -> bool:
        return secrets.compare_digest(secret.encode(), self.config.key.encode())

    def judge(self, name: str | None, media: Media) -> Result:
        """`verify`, or `check` if there is no name."""
        if name is None:
            with self.checking():
                return self.verifier.check(media)
        result = self.verifier.verify(name, media)
        if (
            result.cues.keys() != self._approved_cues
        ):  # Another process may change the store's recipe at any time.
            self.require_safe_recipe()
            self._approved_cues = set(result.cues)
        return result

    def challenge(self, name: str | None, options: ChallengeOptions) -> Challenge:
        self.require_safe_recipe()
        return self.verifier.challenge(name, moves=options.moves, pace=options.pace)

    def require_safe_recipe(self) -> None:
        if not self.config.research and (recipe := self.verifier.recipe).policy.is_research:
            raise StoreError(
                f"the recipe {recipe.name!r} judges by the one-class model alone, which is no better than chance on "
                "another day; to serve it for research, give --research"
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
