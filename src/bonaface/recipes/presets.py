"""The named recipes. docs/accuracy.md says how the default's numbers were chosen."""

import math
from copy import replace

from bonaface.cues import (
    Background,
    Classifiers,
    Continuity,
    Contrast,
    Edges,
    Familiarity,
    Frozen,
    OneClass,
    Quality,
    Taught,
)
from bonaface.errors import InputError
from bonaface.features.specs import Classifier, Dinov2, Features, MiniFASNet, Onnx, Region, Torch, View
from bonaface.recipes.recipe import Policy, Recipe

REGIONS = {
    "R1": Region(centre_y=0.45, width=2.0, height=2.4),  # the face
    "R2": Region(centre_y=0.25, width=1.8, height=1.2),  # eyes and nose
    "R3": Region(centre_y=0.55, width=1.2, height=1.0),  # the nose
    "R4": Region(centre_y=0.9, width=1.4, height=1.2),  # nose and mouth
    "context": Region(centre_y=0.5, width=6.5, height=6.5),  # head, shoulders and what is around them
}

LOG_ODDS = 0.05  # what one unit of a classifier's log-odds is worth in a score
UNSURE = -4 * LOG_ODDS, 4 * LOG_ODDS
NOT_YET_REFUSED = UNSURE[0], math.inf

# The views share a region and an encoder, so they cost one pass through the network. The last block sees
# bezels, paper and hands, and the inner ones the tones and textures of a picture that fills the frame.
LAST_BLOCK = {tokens: (tokens, 12) for tokens in ("class", "patches", "border")}
INNER_BLOCKS = {
    f"{tokens} {block}": (tokens, block)
    for tokens, block in (("patches", 4), ("patches", 6), ("patches", 9), ("spread", 6), ("spread", 9))
}
VIEWS = tuple(
    View(name=name, region=REGIONS["context"], encoder=Dinov2(size=168), tokens=tokens, block=block)  # type: ignore[arg-type]
    for name, (tokens, block) in (LAST_BLOCK | INNER_BLOCKS).items()
)

PAIR = (
    Classifier(name="v2", encoder=MiniFASNet(model="v2"), box_scale=2.7, balance=True, layers=(1, 4, 10, 12)),
    Classifier(
        name="v1se", encoder=MiniFASNet(model="v1se"), box_scale=4.0, balance=True, layers=(1, 4, 10, 12)
    ),
)
# The pair's own squares shrink to fit the frame. These do not, so they see every face at one scale.
CLOSE_PAIR = tuple(
    Classifier(name=f"{one.name} close", encoder=one.encoder, box_scale=1.9, edge="mirrored", balance=True)
    for one in PAIR
)
# Early layers tell the camera and the light, and later ones what the classifiers look for.
CONDITIONS = tuple((one.layer(layer), theta) for one in PAIR for layer, theta in ((1, 30.0), (4, 30.0)))
LAYERS = {one.layer(layer): theta for one in PAIR for layer, theta in ((4, 30.0), (10, 15.0), (12, 6.0))}

CLASSIFIERS = Classifiers(name="classifiers", features=("v2", "v1se"), conditions=CONDITIONS, weight=LOG_ODDS)
EDGES = Edges(name="edges")

POLICY = Policy(
    cues=(
        CLASSIFIERS,
        Familiarity(
            name="familiarity",
            features=tuple(LAYERS),
            thetas=tuple(LAYERS.values()),
            weight=0.5,
            neutral=0.45,
            lenient=True,
        ),
        Classifiers(
            name="close crops",
            features=("v2 close", "v1se close"),
            conditions=CONDITIONS,
            weight=LOG_ODDS / 2,
            between=UNSURE,
        ),
        Contrast(
            name="recaptures",
            features=tuple(view.name for view in VIEWS),
            doubled=tuple(LAST_BLOCK),
            between=UNSURE,
        ),
        # With no classifier to catch a picture that fills the frame, whatever is unfamiliar must score higher.
        Familiarity(
            name="familiarity to DINOv2",
            features=("patches 4", "patches 6"),
            thetas=(12.0, 12.0),
            weight=0.065,
            neutral=1.0,
            between=UNSURE,
            instead_of="familiarity",
        ),
        Continuity(name="continuity"),
        EDGES,
        Quality(name="quality"),
        Background(name="background"),
        Frozen(name="frozen"),
        Taught(name="taught attacks", features=tuple(LAST_BLOCK), between=NOT_YET_REFUSED),
    ),
)
DEFAULT = Recipe(
    "default", Features(views=VIEWS, classifiers=PAIR + CLOSE_PAIR), POLICY, {"preset": "default"}
)

CELEBA_SPOOF = Classifier(
    name="celeba-spoof",
    encoder=Onnx(
        file="best_model.onnx",
        size=128,
        deviation=(255, 255, 255),
        sha256="af2381b88f38769222ed93379e12444e2a50814575de1c46170de570c55a42b6",
    ),
    box_scale=1.5,
    side="longer",
    edge="mirrored",
    live_class=0,
)


def _non_commercial() -> Recipe:
    """The default with a third classifier, which the user supplies. It was trained on CelebA-Spoof."""
    three = replace(CLASSIFIERS, features=(*CLASSIFIERS.features, CELEBA_SPOOF.name))
    features = Features(views=VIEWS, classifiers=(*PAIR, *CLOSE_PAIR, CELEBA_SPOOF), needs_pair=True)
    return Recipe("non-commercial", features, replace(POLICY, cues=(three, *POLICY.cues[1:])))


def _paper(name: str, first: Torch) -> Recipe:
    networks = (
        first,
        Torch(kind="timm", model="resnet50.tv_in1k"),
        Torch(kind="timm", model="vgg16.tv_in1k"),
    )
    views = tuple(
        View(name=f"{region}N{number}", region=REGIONS[region], encoder=network, photometric="retina")
        for number, network in enumerate(networks, start=1)
        for region in ("R1", "R2", "R3", "R4")
    )
    model = OneClass(name="one-class", features=tuple(view.name for view in views))
    policy = Policy(cues=(model,), baseline=0, threshold=model.contamination, slack=None, min_context=0)
    return Recipe(name, Features(views=views, search_side=224, enrolment_frames=16), policy)


PRESETS = {
    recipe.name: replace(recipe, overrides={"preset": recipe.name})
    for recipe in (
        DEFAULT,
        replace(DEFAULT.without_pair(), name="no-classifiers"),
        _non_commercial(),
        _paper("paper", Torch(kind="torchvision", model="googlenet")),
        _paper("paper-inception", Torch(kind="timm", model="inception_v3.tv_in1k")),
    )
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
