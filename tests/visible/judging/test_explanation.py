from matplotlib.figure import Figure

from bonaface.visible.demo import attack_frame
from tests.models import with_and_without_pair


@with_and_without_pair
def test_the_picture_shows_each_cues_part_in_the_result(alice, tmp_path, monkeypatch):
    figures = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *arguments, **options: figures.append(figure))
    result = alice.explain("alice", attack_frame(1, screen=True), tmp_path / "why.png")
    (bars,) = [axes for axes in figures[0].axes if axes.get_label() == "cues"]
    names, labels = ([text.get_text() for text in texts] for texts in (bars.get_yticklabels(), bars.texts))
    expected = {name: "not needed" if part is None else f"{part:+.3f}" for name, part in result.cues.items()}
    assert dict(zip(names, labels, strict=True)) == expected
    assert result == alice.verify("alice", attack_frame(1, screen=True))
