"""Whether an attack that is enrolled by mistake lets attacks in for other people.

    python -m benchmarks.bad_enrolment SETS --cache FOLDER [--preset no-classifiers]

Each camera of `nuaa` and `webcams` gets a store with the first genuine clip of each of its people. Each of its attacks
is then offered for enrolment under a new name. If it is taken, all are tried again, as each person and as nobody.
"""

import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks import suites
from bonaface.errors import EnrolmentError
from bonaface.evaluation.protocols import Presentations, by_subject
from bonaface.evaluation.runner import RecipeRunner
from bonaface.evaluation.trials import grouped
from bonaface.recipes.overrides import overridden
from bonaface.store.database import Database
from bonaface.visible.enrolling import enrolment
from bonaface.visible.judging.site import Site


def on_one_camera(site: Site, runner: RecipeRunner, clips: Presentations) -> Counter[str]:
    counts, names = Counter(), []
    for name, own in by_subject([clip for clip in clips if clip.bona_fide]).items():
        names += [name] * taken(site, name, own[0].path)
    attacks = {clip.path: runner.observe(clip) for clip in clips if not clip.bona_fide} if names else {}

    def accepted(name: str | None) -> set[Path]:
        return {path for path, seen in attacks.items() if site.scorer(name).result(seen)}

    before = {name: accepted(name) for name in (*names, None)}
    for path in attacks:
        counts["attacks offered"] += 1
        if taken(site, "by mistake", path):
            counts["taken"] += 1
            for name in before:
                call = "verify" if name else "check"
                counts[f"{call}: tries"] += len(attacks)
                counts[f"{call}: newly accepted"] += len(accepted(name) - before[name])
            enrolment.remove(site, "by mistake")
    return counts


def taken(site: Site, name: str, path: Path) -> bool:
    try:
        return bool(enrolment.enrol(site, name, [path], force=False, progress=iter))
    except EnrolmentError:
        return False


def main() -> None:
    options, recipe = suites.parse_arguments(__doc__, writes=False)
    for entry in suites.strangers(options.sets):
        if entry.name in ("nuaa", "webcams"):
            with entry.extracted(recipe, options.cache) as (runner, protocol):
                counts = Counter()
                for clips in grouped(
                    protocol.folds[0].test.strangers, lambda clip: clip.groups.get("camera", "")
                ).values():
                    with (
                        tempfile.TemporaryDirectory() as folder,
                        closing(Database(Path(folder, "people.db"))) as store,
                    ):
                        counts.update(on_one_camera(Site(store, overridden(recipe)), runner, clips))
            print(entry.name, dict(counts), flush=True)


if __name__ == "__main__":
    main()
