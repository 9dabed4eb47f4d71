"""A user's own function from frames to a score, or their class that is made from a person's enrolment."""

import importlib
import inspect
import math
import secrets
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from cachetools import LRUCache, cached

from bonaface.errors import EnrolmentError, InputError, MediaError, ModelError
from bonaface.evaluation.annotated import AnnotatedJob
from bonaface.evaluation.external.system import ENROLMENT_REFUSED, Answer, ExternalSystem, Probe
from bonaface.manifests.vocabulary import NOT_ENROLLED
from bonaface.weights.files import sha256

NO_SCORE = "no_score"
ENROLLED_AT_ONCE = 4

type Frames = list[np.ndarray]


class Code(ExternalSystem[Frames]):
    """`source` is the callable, or `module:name` or `file.py:name`, which a Ray worker loads for itself."""

    threads = 1  # Nothing says that it is safe to call from two.

    def __init__(self, source: str | Callable[..., Any]) -> None:
        self._source, self._folder, self._run = source, Path.cwd(), secrets.token_hex()
        if isinstance(source, str):
            self.name, files = Path(source).name, _load(source, self._folder, self._run)[1]
        else:
            self.name, files = getattr(source, "__name__", type(source).__name__), []
        # Code can load its weights from anywhere. Unless it lists them, no run takes over another's scores.
        models = self._model_files()
        known = files and models is not None
        self._version = (source, [*map(sha256, files)], models) if known else self._run
        self.enrols = inspect.isclass(self._callable)
        self.description = f"{self.name}, which is shown whole frames"

    @property
    def _callable(self) -> Callable[..., Any]:
        source = self._source
        return _load(source, self._folder, self._run)[0] if isinstance(source, str) else source

    def _model_files(self) -> list[str] | None:
        """The hashes of the files, and of those in the folders, that its `model_files` lists."""
        if (listed := getattr(self._callable, "model_files", None)) is None:
            return None
        with _blamed(f"cannot read the model_files of {self.name}"):
            paths = [Path(listed)] if isinstance(listed, str | Path) else map(Path, listed)
            files = (
                file for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])
            )
            return [sha256(file.absolute()) for file in files if not file.is_dir()]

    @property
    def settings(self) -> object:
        return self._version

    def read(self, job: AnnotatedJob) -> Frames:
        return [frame.pixels for frame in job.upright(job.read_frames())]

    def answer(self, probe: Probe, read: Frames) -> Answer:
        scorer = self._enrolled(probe.enrolment) if self.enrols else self._callable
        if isinstance(scorer, Answer):
            return scorer
        with _blamed(f"{self.name} failed on {probe.path}"):
            returned = scorer(read)
        try:
            score = math.nan if returned is None else float(np.asarray(returned).item())
        except TypeError, ValueError, RuntimeError:
            score = math.inf
        if math.isinf(score):
            raise ModelError(f"{self.name} must return one finite number or None, and gave {returned!r:.80}")
        return Answer(reason=NO_SCORE) if math.isnan(score) else Answer(score)

    @cached(LRUCache(ENROLLED_AT_ONCE), condition=threading.Condition())
    def _enrolled(self, enrolment: tuple[AnnotatedJob, ...]) -> Callable[[Frames], Any] | Answer:
        try:
            presentations = [self.read(job) for job in enrolment]
        except MediaError as error:
            return Answer(reason=NOT_ENROLLED, cause=str(error))
        with _blamed(f"{self.name} failed to enrol from {enrolment[0].path}"):
            try:
                return self._callable(presentations)
            except EnrolmentError as error:
                return Answer(reason=ENROLMENT_REFUSED, cause=str(error))


@lru_cache(1)
def _load(source: str, folder: Path, run: str) -> tuple[Callable[..., Any], list[Path]]:
    """The callable and the files of its code, once for each `run`. As with `python -m`, modules may lie in `folder`."""
    place, _, name = source.rpartition(":")
    file = (folder / Path(place).expanduser()).resolve() if place.lower().endswith(".py") else None
    sys.path.insert(0, str(file.parent if file else folder))
    before = set(sys.modules)
    with _blamed(f"cannot load {source}"):
        module = _module_of(file) if file else importlib.import_module(place)
        found = attrgetter(name)(module)
    if not callable(found):
        raise InputError(f"{source} is no function or class")
    loaded = [module, *(sys.modules[name] for name in sys.modules.keys() - before)]
    files = {Path(file) for one in loaded if (file := getattr(one, "__dict__", {}).get("__file__"))}
    return found, sorted(file for file in files if file.suffix == ".py" and file.is_file())


def _module_of(file: Path) -> ModuleType:
    """Under a name of its own, since the file may be called `test.py` or `bonaface.py`."""
    module = ModuleType(f"_system_{secrets.token_hex(4)}")
    module.__file__, sys.modules[module.__name__] = str(file), module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


@contextmanager
def _blamed(what: str) -> Iterator[None]:
    """Turn a fault in the user's code into one line that says where it was raised."""
    try:
        yield
    except (Exception, SystemExit) as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        own = last.filename == __file__ or last.filename.startswith("<")
        where = "" if own else f" ({last.filename}, line {last.lineno})"
        raise ModelError(f"{what}: {type(error).__name__}: {error}{where}") from error
