"""A threshold for a named BPCER, from genuine scores alone."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from bonaface.errors import InputError
from bonaface.machine import Progress
from bonaface.media.presentations import Media
from bonaface.visible.enrolling.enrolment import require_not_enrolled
from bonaface.visible.judging.site import Site

MIN_PEOPLE = 5
# Nothing shows that captures without names are of different people, so it takes many to speak for a site.
MIN_UNNAMED = 19
MAX_THRESHOLD = 1.5  # Hardly a face scores more, so a higher one is a slip, such as 70 for 0.70.


@dataclass(frozen=True)
class Calibration:
    """A threshold, with how many captures it rests on and how many more could not be scored."""

    threshold: float
    bpcer: float
    captures: int
    retries: int


def require_enough(count: int, bpcer: float) -> None:
    if not 0 < bpcer <= 0.5:
        raise InputError(f"the BPCER is a fraction above 0 and at most 0.5, such as 0.02; not {bpcer}")
    needed = math.ceil(round(1 / bpcer, 9)) - 1
    if count < needed:
        raise InputError(
            f"a BPCER of {100 * bpcer:g}% needs {needed} independent genuine captures that can be judged, "
            f"and there are {count}"
        )


def require_representative(names: Sequence[str | None], enrolled: int) -> None:
    """`names` says whose each capture is, in a store of so many people."""
    counts = Counter(names)
    shares = list(counts.values())
    if counts[None] >= MIN_UNNAMED:
        shares = [1] * counts.pop(None) + list(counts.values())
    needed = min(enrolled, MIN_PEOPLE)
    if len(shares) < needed:
        raise InputError(
            f"a threshold holds for the whole store, so it needs captures of at least {needed} people, "
            f"and these are of {len(shares)}; name the subject of each"
        )
    if needed > 1 and max(shares) > min(2 / needed, 3 / 4) * len(names):
        raise InputError(
            f"{max(shares)} of the {len(names)} captures are of one person; add more of the others"
        )


def require_safe(threshold: float, lowest_safe: float, media: str) -> None:
    """`media` is the capture that set the threshold."""
    if threshold < lowest_safe:
        raise InputError(
            f"{media} scores {threshold:.2f}, and a threshold below {lowest_safe:g} would accept attacks; "
            "leave it out if it is one, and otherwise enrol its condition or allow a higher BPCER"
        )


def calibrate(
    site: Site, captures: Sequence[tuple[str | None, Media]], bpcer: float, progress: Progress
) -> Calibration:
    require_enough(len(captures), bpcer)
    lowest, enrolled = (
        site.stored_recipe().policy.threshold,
        site.store.read(lambda db: set(db.names()), set[str]()),
    )
    names, scores, media_by_digest = [], [], dict[str, str]()
    for name, media in progress(captures):
        scorer = site.scorer(name if name in enrolled else None)
        # Its frames are chosen as an enrolment's are, so that it is recognised if it is one.
        seen = site.observe_to_store(scorer.recipe, media)
        if (score := scorer.judge(seen).result.score) is None:
            continue
        capture = seen.observation
        require_not_enrolled(site.store, capture, "a fresh capture")
        if capture.digest in media_by_digest:
            raise InputError(
                f"{capture.media} repeats {media_by_digest[capture.digest]}; captures must be independent"
            )
        media_by_digest[capture.digest] = capture.media
        names.append(name)
        scores.append(score)
    threshold = conformal_threshold(scores, bpcer)
    require_representative(names, len(enrolled))
    require_safe(threshold, lowest, list(media_by_digest.values())[scores.index(threshold)])
    with site.store.writing() as db:
        db.set_threshold(threshold)
    return Calibration(threshold, bpcer, len(scores), len(captures) - len(scores))


def set_threshold(site: Site, threshold: float) -> None:
    highest = max(MAX_THRESHOLD, lowest := site.stored_recipe().policy.threshold)
    if not (isinstance(threshold, Real) and lowest <= threshold <= highest):
        raise InputError(
            f"the threshold must be from {lowest:g} to {highest:g}, not {threshold!r}: "
            "a lower one would accept attacks, and a higher one nobody"
        )
    with site.store.writing() as db:
        db.set_threshold(float(threshold))


def reset_threshold(site: Site) -> None:
    site.stored_recipe()
    with site.store.writing() as db:
        db.set_threshold(None)


def conformal_threshold(scores: Sequence[float], bpcer: float) -> float:
    """The highest threshold that a further score of the same kind falls below with probability at most `bpcer`.

    A new score is as likely to take any of the n + 1 ranks, so it is below the k-th lowest k / (n + 1) of the time.
    """
    require_enough(len(scores), bpcer)
    return sorted(scores)[math.floor(round(bpcer * (len(scores) + 1), 9)) - 1]
