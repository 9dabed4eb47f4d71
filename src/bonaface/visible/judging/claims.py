"""From media and a claim to a result. Every interface comes through here."""

from collections.abc import Sequence
from dataclasses import replace

from bonaface.errors import InputError, MediaError, UnknownSubjectError
from bonaface.faces.detectors import load_detector
from bonaface.faces.framing import Framing, find_upright
from bonaface.faces.quality import RIVAL_SIZE
from bonaface.features.matchers import Matcher
from bonaface.media.presentations import Media, Presentation, Still, name_of, open_presentation, read_still
from bonaface.results import Reason, Result
from bonaface.visible.judging.decision import judged_enough
from bonaface.visible.judging.matching import Anyone, Claim, Gallery, Match, Reference, match
from bonaface.visible.judging.scorer import Judgement, Scorer
from bonaface.visible.judging.site import Site
from bonaface.visible.observing.group_picture import GroupPicture
from bonaface.visible.observing.inspection import Inspection, inspect
from bonaface.visible.observing.observer import LazyObservation, observe

DOCUMENT_SEARCH_SIDE = 320  # The photo is a small part of an identity card.


def name_in(claim: Claim) -> str | None:
    return claim if isinstance(claim, str) else None


def scorer_for(site: Site, claim: Claim) -> Scorer:
    # Their own scorer takes its place, so it need not be able to admit a stranger.
    if isinstance(claim, Anyone):
        site.store.require_if_named()
        return site.any_scorer(None)
    return site.scorer(name_in(claim))


def matcher_for(site: Site, claim: Claim, scorer: Scorer) -> Matcher | None:
    if (matcher := site.matcher_for(scorer.matcher)) is None and isinstance(claim, Anyone | Reference):
        raise InputError('telling who someone is needs a matcher: give one, such as "sface"')
    return matcher


def judge(
    site: Site,
    claim: Claim,
    media: Media,
    box: Sequence[float] | None = None,
    seconds: Sequence[float] | None = None,
) -> Judgement:
    scorer = scorer_for(site, claim)
    recipe = scorer.recipe
    if box is not None:
        return conclude(site, claim, scorer, GroupPicture(recipe, media).observe(box, site.device))  # type: ignore[arg-type]
    with open_presentation(media) as presentation:
        seen = observe(recipe, presentation.timed(seconds), recipe.policy.probe_frames, site.device)
    return conclude(site, claim, scorer, seen)


def judge_faces(site: Site, still: Still) -> list[Result]:
    scorer = site.scorer(None)
    picture = GroupPicture(scorer.recipe, still)
    results = [
        (conclude(site, None, scorer, picture.observe(box, site.device)).result, box)
        for box in picture.boxes()
    ]
    return [replace(result, box=result.box or tuple(map(round, box))) for result, box in results]


def judge_frames(
    site: Site,
    claim: Claim,
    clip: Presentation,
    inspections: Sequence[Inspection] = (),
    objections: tuple[Reason, ...] = (),
) -> Result:
    """The frames of a live source, which may have been inspected already."""
    scorer = scorer_for(site, claim)
    frames = scorer.recipe.policy.probe_frames
    seen = observe(scorer.recipe, clip, frames, site.device, inspected=inspections, objections=objections)
    return conclude(site, claim, scorer, seen).result


def conclude(site: Site, claim: Claim, scorer: Scorer, seen: LazyObservation) -> Judgement:
    """`scorer` is that of the claim. Someone who is identified is judged by their own instead."""
    found = _match(site, claim, scorer, seen)
    if isinstance(claim, Anyone) and found and found.subject is not None:
        try:
            own = site.any_scorer(found.subject)
        except UnknownSubjectError:  # They have just been removed.
            return conclude(site, claim, scorer, seen)
        if own.recipe.features == scorer.recipe.features:
            scorer = own.for_challenge() if seen.observation.turned else own
    return scorer.judge(seen, found)


def _match(site: Site, claim: Claim, scorer: Scorer, seen: LazyObservation) -> Match | None:
    matcher = matcher_for(site, claim, scorer)
    if matcher is None or claim is None or not judged_enough(seen.observation):
        return None
    faces = seen.embeddings(matcher)
    if isinstance(claim, Reference):
        return replace(match(matcher, Gallery([""], claim.embedding[None]), faces), subject=None)
    return match(matcher, site.gallery(), faces, name_in(claim))


def reference(site: Site, photo: Still) -> Reference:
    """The largest face of a photo, however it is lit or framed. A card's faint second portrait is passed over."""
    scorer = site.any_scorer(None)
    matcher, frame = matcher_for(site, Anyone(), scorer), read_still(photo)
    detect = load_detector(scorer.recipe.detector)
    framing, faces = find_upright(detect, Framing.without_bars(frame.pixels), DOCUMENT_SEARCH_SIDE)
    if any(other.size >= RIVAL_SIZE * faces[0].size for other in faces[1:]):
        raise MediaError(f"{name_of(photo)}: the identity photo shows several faces; crop it to one")
    embedding = (
        matcher.embedding(Inspection(frame, framing, faces[0]).portrait) if matcher and faces else None
    )
    if embedding is None:
        raise MediaError(f"{name_of(photo)}: no face was found in the identity photo")
    return Reference(embedding)


def guide(site: Site, media: Media) -> Reason | None:
    scorer = site.any_scorer(None)
    with open_presentation(media) as presentation:
        seen = inspect(scorer.recipe, next(presentation.read([0])))
    # A close-up can be judged, but less well. On some cameras every face is one.
    too_near = seen.close_up and not any(all(one.close_ups) for one in scorer.enrolments.site.observations)
    return seen.fault or (Reason.TOO_LITTLE_CONTEXT if too_near else None)
