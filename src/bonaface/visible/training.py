"""From a presentation to samples, and from samples to a model."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from bonaface.errors import EnrolmentError
from bonaface.features.extractor import extract
from bonaface.kernel.gaussian import Expansion, FusedKernel
from bonaface.kernel.solvers import learn_weights, solve_dense
from bonaface.machine import cores
from bonaface.recipes.recipe import Contrast, OneClass, Recipe
from bonaface.visible.model import Model
from bonaface.visible.samples import Kind, Samples
from bonaface.visible.simulation.canvas import Canvas
from bonaface.visible.simulation.recaptures import recapture
from bonaface.visible.simulation.variations import variation
from bonaface.visible.survey import Survey, commonest_first

MIN_SIMULATIONS = 12  # of each kind, for one of many presentations that are enrolled together
RESOLUTIONS = (28, 64)  # the least and most pixels to an eye distance in a simulation
SUBJECT_ROWS = {Kind.GENUINE: 32, Kind.VARIATION: 192, Kind.RECAPTURE: 192}
HELD_OUT_STRETCHES = 4
MAX_ONE_CLASS_ROWS = 2000


def require_usable(survey: Survey) -> None:
    """A quarter of the stretches will do, since a folder of photos may have many that are of no use."""
    if 3 * len(survey.usable) < len(survey.faults):
        reasons = commonest_first(survey.faults)
        raise EnrolmentError(
            f"{survey.media}: too few usable faces ({', '.join(reasons)}). {reasons[0].advice}", reasons
        )


def draw_samples(recipe: Recipe, survey: Survey, *, among: int = 1, device: str = "cpu") -> Samples:
    """The features of a presentation's faces and of simulations made from them.

    It gets its share of the simulations, as one `among` so many presentations. The same pixels always give
    the same samples.
    """
    require_usable(survey)
    genuine = Samples.of(extract(recipe, survey.shots, device, experts=False), Kind.GENUINE)
    if not isinstance(recipe.model, Contrast):
        return genuine
    count = max(recipe.model.simulations // among, min(MIN_SIMULATIONS, recipe.model.simulations))
    resolution = int(
        np.clip(max(view.encoder.size / view.region.width for view in recipe.views), *RESOLUTIONS)
    )
    rng = np.random.default_rng(int(survey.digest, 16))
    pictures = [Canvas(resolution, rng).lift(*shot) for shot in survey.shots]

    def simulate(number: int, dice: np.random.Generator) -> Samples:
        canvas, picture = Canvas(resolution, dice), pictures[number % len(pictures)]
        pair = extract(
            recipe, [variation(canvas, picture), recapture(canvas, picture)], device, experts=False
        )
        return replace(
            Samples.of(pair, Kind.VARIATION), kinds=np.array([Kind.VARIATION, Kind.RECAPTURE], np.uint8)
        )

    with ThreadPoolExecutor(min(cores(), 4)) as pool:
        return Samples.join([genuine, *pool.map(simulate, range(count), rng.spawn(count))])


def fit_subject(recipe: Recipe, samples: Samples) -> Model:
    if isinstance(recipe.model, Contrast):
        return fit_contrast(recipe.model, samples, samples.choose(SUBJECT_ROWS))
    return _fit_one_class(recipe.model, samples)


def fit_contrast(settings: Contrast, samples: Samples, chosen: np.ndarray) -> Model:
    rows = samples.rows[chosen].astype(np.float32)
    live = samples.live[chosen].astype(np.float64)
    views = len(samples.widths)
    kernel = FusedKernel(samples.widths, np.full(views, settings.theta), np.full(views, 1 / views))
    grams = kernel.per_view(rows, rows)
    if settings.norm is not None:
        kernel = replace(kernel, weights=learn_weights(grams, 2 * live - 1, settings.ridge, settings.norm))
    gram = np.tensordot(kernel.weights.astype(np.float32), grams, axes=1)
    alpha = solve_dense(gram, np.column_stack([live, np.ones_like(live)]), settings.ridge)
    return Model.of(Expansion(kernel, rows, alpha), samples, chosen)


def _fit_one_class(settings: OneClass, samples: Samples) -> Model:
    from bonaface.kernel import FisherNullSpace  # scikit-learn is slow to import.

    chosen = samples.choose({Kind.GENUINE: MAX_ONE_CLASS_ROWS})
    rows = samples.rows[chosen].astype(np.float32)
    if len(rows) < HELD_OUT_STRETCHES:
        raise EnrolmentError(
            f"the one-class model needs {HELD_OUT_STRETCHES} usable frames, and has {len(rows)}"
        )
    estimator = FisherNullSpace(samples.widths, n_nonzero=settings.n_nonzero or None)
    # The model scores its own frames near 1, and neighbouring frames are near copies: hold out whole stretches.
    held_out = np.concatenate(
        [
            estimator.fit(np.delete(rows, stretch, axis=0)).score_samples(rows[stretch])
            for stretch in np.array_split(np.arange(len(rows)), HELD_OUT_STRETCHES)
        ]
    )
    estimator.fit(rows)
    expansion = replace(estimator.expansion_, support=rows[estimator.support_])
    return Model.of(
        expansion, samples, chosen[estimator.support_], (held_out.mean(), max(held_out.std(ddof=1), 1e-3))
    )
