import statistics

import numpy as np
import pytest

from bonaface.evaluation.studies import Findings, variants
from bonaface.evaluation.study_tables import published, tables_of
from bonaface.evaluation.trials import Trial
from bonaface.kernel import SVDD, FisherNullSpace, GaussianProcess, KernelPCA
from bonaface.recipes.overrides import overridden
from bonaface.recipes.presets import PRESETS
from bonaface.results import Verdict
from tests.observations import observation, own

# In the first fold, one bona fide score of two and one attack of two fall on the wrong side of the EER threshold.
SCORES = {"phone 1": ([0.9, 0.3], [0.6, 0.1]), "phone 2": ([0.9, 0.8], [0.2, 0.1])}


def findings(study):
    trials = [
        Trial(
            name=f"{score}",
            subject="a",
            bona_fide=bona_fide,
            verdict=Verdict.LIVE,
            score=score,
            threshold=0,
            fold=fold,
        )
        for fold, classes in SCORES.items()
        for bona_fide, scores in zip((True, False), classes, strict=True)
        for score in scores
    ]
    return {variant.name: Findings(trials) for variant in variants(study, PRESETS["paper"])}


@pytest.mark.parametrize("study", ["kernels", "sparsity", "aggregation"])
def test_every_published_row_has_a_variant_and_its_mean_adds_up(study):
    assert published()[study].keys() == findings(study).keys() - {"Dense"}
    for row in published()[study].values():
        assert statistics.mean(row[:4]) == pytest.approx(row[4], abs=0.011)


@pytest.mark.parametrize(
    ("dataset", "protocol", "theirs"),
    [("oulu-npu", "protocol-4", "6.67"), ("oulu-npu", "protocol-1", "5.58"), ("manifest", "split", "5.58")],
)
def test_a_dataset_is_set_beside_its_own_column_only_under_the_papers_protocol(dataset, protocol, theirs):
    (table,) = tables_of("kernels", findings("kernels"), dataset, protocol)
    assert table.rows[-1] == ["All views", "25.00", "25.00", "87.50", theirs]


def test_the_fisher_model_and_its_rivals_all_give_raw_scores():
    enrolled, probes = np.random.default_rng(0).normal(size=(2, 20, 6))
    models = SVDD, KernelPCA, GaussianProcess, FisherNullSpace
    for variant, model in zip(variants("baselines", PRESETS["paper"]), models, strict=True):
        expected = model((4, 2)).fit(enrolled).score_samples(probes)
        assert variant.fit(enrolled, (4, 2)).score(probes) == pytest.approx(expected)


def test_comparisons_are_in_each_datasets_own_metric():
    _, oulu = tables_of("baselines", findings("baselines"), "oulu-npu", "protocol-4")
    assert oulu.rows[-1][3:] == ["6.25 ± 6.85", *["25.00 ± 35.36"] * 3]
    assert oulu.rows[0][4:] == [None] * 3
    _, unseen, trained = tables_of("baselines", findings("baselines"), "msu-mfsd", "grandtest")
    assert (unseen.columns[-1], unseen.rows[-1][-1]) == ("AUC here", "87.50")
    assert (trained.columns[-1], trained.rows[-1][-1]) == ("EER here", "25.00")


def test_a_recipes_theta_reaches_its_cue_and_every_study():
    enrolled, probes = np.random.default_rng(0).normal(0, 0.3, (2, 20, 24))
    names = PRESETS["paper"].policy.cues[0].features

    def scores(recipe):
        seen, probe = (
            observation(dict(zip(names, np.hsplit(rows, 12), strict=True))) for rows in (enrolled, probes)
        )
        yield recipe.policy.cues[0].score(probe, own(seen)).scores
        for study in ("kernels", "sparsity", "aggregation", "baselines"):
            yield from (one.fit(enrolled, (2,) * 12).score(probes) for one in variants(study, recipe))

    narrow = overridden(PRESETS["paper"], model={"theta": 30})
    assert not any(map(np.allclose, scores(PRESETS["paper"]), scores(narrow), strict=True))
