"""Live-or-attack classifiers alone. They are shown the largest face of each frame, with none of bonaface's checks."""

from abc import abstractmethod
from pathlib import Path

import numpy as np

from bonaface.cues import Expert
from bonaface.errors import InputError, ModelError
from bonaface.evaluation.external.system import Answer, ExternalSystem, Probe
from bonaface.faces.geometry import FaceImage
from bonaface.features.classifiers import classify, crop_for
from bonaface.features.encoders import load_network
from bonaface.features.specs import Classifier
from bonaface.recipes.availability import GET_THE_PAIR, has_pair, pin_hashes, runnable
from bonaface.recipes.files import read_recipe
from bonaface.recipes.presets import DEFAULT, PAIR
from bonaface.recipes.recipe import Recipe
from bonaface.results import Reason


class ClassifierSystem(ExternalSystem[list[FaceImage]]):
    threshold = 0.5

    def __init__(self, recipe: Recipe, classifiers: tuple[Classifier, ...], device: str) -> None:
        self.recipe, self.classifiers, self.device = recipe, classifiers, device

    @property
    def settings(self) -> object:
        return (
            type(self).__name__,
            self.classifiers,
            self.recipe.detector,
            self.recipe.features.search_side,
            self.device,
        )

    def prepare(self) -> None:
        for classifier in self.classifiers:
            load_network(classifier.encoder, self.device, ())

    def read(self, job: Probe) -> list[FaceImage]:
        return [one.image for one in map(job.inspector(self.recipe), job.read_frames()) if one.face]

    def answer(self, probe: Probe, read: list[FaceImage]) -> Answer:
        return Answer(self.score(read)) if read else Answer(reason=Reason.NO_FACE)

    @abstractmethod
    def score(self, images: list[FaceImage]) -> float: ...


class Experts(ClassifierSystem):
    """The `[[experts]]` of a recipe file. A score is their mean probability of live."""

    def __init__(self, file: Path, device: str) -> None:
        recipe = read_recipe(file)
        names = {name for cue in recipe.policy.cues_of(Expert) for name in cue.features}
        if not names:
            raise InputError(
                f"{file} has no [[experts]] to run alone; to evaluate the whole recipe, use --recipe"
            )
        recipe = runnable(pin_hashes(recipe.without_pair()))
        super().__init__(
            recipe, tuple(one for one in recipe.features.classifiers if one.name in names), device
        )
        self.name = recipe.name
        self.description = (
            f"The classifiers {', '.join(sorted(names))} alone, on faces from {recipe.detector}"
        )

    def score(self, images: list[FaceImage]) -> float:
        log_odds = np.array([classify(expert, images, self.device)[0] for expert in self.classifiers])
        if np.isnan(log_odds).any():
            raise ModelError(f"a classifier of {self.name} gave NaN; check its input settings")
        return float(np.exp(-np.logaddexp(0, -log_odds)).mean())


class MiniFASNets(ClassifierSystem):
    """DeepFace's rule: average the two softmaxes, and accept if live is the likeliest of the three classes.

    So the score is the share of live in live and the likelier kind of attack, which is then at least 0.5.
    """

    name = "minifasnet"

    def __init__(self, device: str) -> None:
        if not has_pair():
            raise ModelError(f"the MiniFASNet pair is missing: {GET_THE_PAIR}")
        super().__init__(runnable(DEFAULT), PAIR, device)
        self.description = f"The MiniFASNet pair by DeepFace's rule, on faces from {self.recipe.detector}"

    def score(self, images: list[FaceImage]) -> float:
        logits = np.vstack([self._logits(classifier, images) for classifier in self.classifiers], dtype=float)
        shares = np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))
        one_kind, live, other_kind = shares.mean(axis=0)
        return float(live / (live + max(one_kind, other_kind)))

    def _logits(self, classifier: Classifier, images: list[FaceImage]) -> np.ndarray:
        crops = np.stack([crop_for(classifier, *image) for image in images])
        return load_network(classifier.encoder, self.device, ())(crops)[0]
