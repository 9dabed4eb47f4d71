"""The named recipes."""

from bonaface.errors import InputError
from bonaface.recipes.recipe import Dinov2, OneClass, Recipe, Region, Torch, View

REGIONS = {
    "R1": Region(centre_y=0.45, width=2.0, height=2.4),  # the face
    "R2": Region(centre_y=0.25, width=1.8, height=1.2),  # eyes and nose
    "R3": Region(centre_y=0.55, width=1.2, height=1.0),  # the nose
    "R4": Region(centre_y=0.9, width=1.4, height=1.2),  # nose and mouth
    "context": Region(centre_y=0.5, width=6.5, height=6.5),  # head, shoulders and what is around them
}


def _default() -> Recipe:
    # The views share a region and an encoder, so they cost one pass through the network.
    views = (
        View(name=tokens, region=REGIONS["context"], encoder=Dinov2(size=168), tokens=tokens)
        for tokens in ("class", "patches", "border")
    )
    return Recipe(name="default", views=tuple(views))


def _paper(name: str, first: Torch) -> Recipe:
    networks = (
        first,
        Torch(kind="timm", model="resnet50.tv_in1k"),
        Torch(kind="timm", model="vgg16.tv_in1k"),
    )
    views = (
        View(name=f"{region}N{number}", region=REGIONS[region], encoder=network, photometric="retina")
        for number, network in enumerate(networks, start=1)
        for region in ("R1", "R2", "R3", "R4")
    )
    return Recipe(name=name, views=tuple(views), model=OneClass(), min_context=0, max_enclosure=1)


PRESETS = {
    recipe.name: recipe
    for recipe in (
        _default(),
        _paper("paper", Torch(kind="torchvision", model="googlenet")),
        _paper("paper-inception", Torch(kind="timm", model="inception_v3.tv_in1k")),
    )
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise InputError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
    return PRESETS[name]
