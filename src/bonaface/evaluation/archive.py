"""From a manifest to a score file, in a run that can be interrupted and resumed."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bonaface.batch.cache import Cache, JobProgress, open_cache, unwatched
from bonaface.batch.engines import LOCAL, Engine
from bonaface.batch.jobs import named_files
from bonaface.batch.scoring import Claim, ScoreRow, Scoring
from bonaface.errors import MediaError
from bonaface.features.matchers import Matcher, find_matcher
from bonaface.manifests import ManifestRow, read_manifest, write_table
from bonaface.manifests.score_files import JUDGEMENT
from bonaface.manifests.vocabulary import NOT_ENROLLED, UNREADABLE
from bonaface.names import clean_name
from bonaface.outputs import BATCH_SCORES, require_replaceable
from bonaface.results import Verdict
from bonaface.store.database import Database, Location

# The first five are those of bob's score files.
COLUMNS = ("claimed_id", "test_label", "is_bonafide", "attack_type", *ScoreRow._fields)


@dataclass(frozen=True)
class Tally:
    """How many rows got each verdict, how many retries had no result at all, and how many rows an earlier run did."""

    live: int
    attack: int
    retry: int
    unreadable: int
    not_enrolled: int
    resumed: int


def score_archive(
    manifest: str | Path,
    out: str | Path,
    *,
    store: Location | None = None,
    device: str = "cpu",
    matcher: Matcher | str | None = None,
    engine: Engine = LOCAL,
    progress: JobProgress = unwatched,
) -> Tally:
    """Write a row of `out` for each row of the manifest: as `verify` judges it or, with no subject, as `check` does.

    Until then, finished rows are kept in `out` + ".unfinished". A later call takes over those whose file, and
    whose models in the store, have not changed.
    """
    manifest, out = Path(manifest).absolute(), Path(out)
    items = read_manifest(manifest, require=())
    unfinished = out.with_name(f"{out.name}.unfinished")
    require_replaceable(out, BATCH_SCORES)
    names = [clean_name(item.subject) if item.subject else None for item in items]
    with closing(Database(store)) as database:
        scoring = Scoring(database, names, device, find_matcher(matcher))
        claims = [scoring.claim(item.path, name) for item, name in zip(items, names, strict=True)]
        # In this order, each person's model is read and fitted once.
        jobs = sorted(filter(None, claims), key=lambda claim: claim.subject or "")
        with open_cache(unfinished) as cache:
            matching = scoring.matcher and (scoring.matcher.name, scoring.matcher.threshold)
            settings = scoring.recipe, named_files(scoring.recipe), device, matching
            resumed = cache.fill(jobs, partial(scoring.judge, engine), settings, progress)
            scores = [_score_row(cache, claim) for claim in claims]
    _write(out, manifest.parent, items, scores)
    unfinished.unlink(missing_ok=True)
    counts = Counter(word for scored in scores for word in (scored.verdict, scored.reasons))
    return Tally(
        resumed=sum(claim in resumed for claim in claims),
        **{str(word): counts[word] for word in (*Verdict, UNREADABLE, NOT_ENROLLED)},
    )


def _score_row(cache: Cache, claim: Claim | None) -> ScoreRow:
    if claim is None:
        return ScoreRow(reasons=NOT_ENROLLED)
    if isinstance(output := cache[claim], MediaError):
        return ScoreRow(reasons=UNREADABLE, error=str(output))
    return ScoreRow(*json.loads(output))


def _write(out: Path, root: Path, items: Sequence[ManifestRow], scores: Sequence[ScoreRow]) -> None:
    def row(item: ManifestRow, scored: ScoreRow) -> list[object]:
        name = (item.path.relative_to(root) if item.path.is_relative_to(root) else item.path).as_posix()
        bona_fide = None if item.label is None else item.bona_fide
        return [
            item.subject,
            name,
            bona_fide,
            item.attack_type,
            *scored,
            item.session,
            item.split,
            *item.groups.values(),
        ]

    groups = [f"extra_{name}" if name in (*COLUMNS, *JUDGEMENT) else name for name in items[0].groups]
    write_table(out, [*COLUMNS, "session", "split", *groups], map(row, items, scores, strict=False))
