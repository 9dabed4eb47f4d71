import re

import pytest

from tests.docs.guides import DOCS, follow
from tests.models import with_pair, with_yunet

STAND_IN = {"BONAFACE_MATCHER": "tests.matchers:MATCHER", "PYTHONPATH": str(DOCS.parent)}


@pytest.mark.parametrize(
    ("guide", "variables"), [("thresholds.md", {}), ("batch.md", {}), ("matching.md", STAND_IN)]
)
def test_a_guide_can_be_followed_with_the_weakest_models(guide, variables, tmp_path):
    assert follow(guide, tmp_path, **variables) > 2


@with_pair
@with_yunet
@pytest.mark.parametrize(("guide", "variables"), [("start.md", {}), ("kiosk.md", STAND_IN)])
def test_a_guide_that_shows_an_attack_can_be_followed_with_the_usual_models(guide, variables, tmp_path):
    assert follow(guide, tmp_path, **variables) > 2


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_within_the_project_leads_somewhere():
    broken = []
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
