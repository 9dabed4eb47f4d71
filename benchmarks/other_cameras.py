"""What a store of one webcam does with strangers: in `check`, and when they are offered for enrolment.

python -m benchmarks.other_cameras SETS --cache FOLDER [--preset no-classifiers]
"""

from collections import defaultdict

from benchmarks import suites
from benchmarks.suites import Errors
from bonaface.cues.cue import Enrolments
from bonaface.evaluation.protocols import Cohort
from bonaface.evaluation.runner import RecipeRunner
from bonaface.visible.enrolling.enrolment import objection
from bonaface.visible.judging.scorer import Scorer


def report(runner: RecipeRunner, cohort: Cohort) -> None:
    recipe = runner.recipe
    seen = {probe: found for probe in cohort.probes if (found := runner.observe(probe))}
    nobody, trials = Scorer(recipe, Enrolments()), defaultdict(list)
    for claim, probes in runner.claims(cohort, ""):
        if isinstance(claim, str):
            continue
        site = Scorer(recipe, Enrolments(site=claim.enrolments.site))
        for probe, found in seen.items():
            where = "the same camera" if probe in probes else "another camera"
            trials[f"check, a store of {where}"].append((probe.bona_fide, bool(site.result(found))))
            trials[f"enrol, a store of {where}"].append((probe.bona_fide, objection(site, found) is None))
    for probe, found in seen.items():
        trials["check, nobody enrolled"].append((probe.bona_fide, bool(nobody.result(found))))
        trials["enrol, nobody enrolled"].append((probe.bona_fide, objection(nobody, found) is None))
    for label, outcomes in sorted(trials.items()):
        errors = Errors.of(outcomes)
        print(
            f"{label:<40}{errors.apcer:6.1%} of attacks accepted, {errors.bpcer:6.1%} of genuine clips refused"
        )


def main() -> None:
    options, recipe = suites.parse_arguments(__doc__, writes=False)
    with suites.enrolled(options.sets)[-1].extracted(recipe, options.cache) as (runner, protocol):
        report(runner, protocol.folds[0].test)


if __name__ == "__main__":
    main()
