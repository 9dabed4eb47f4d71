from tests.docs.guides import follow


def test_the_guide_can_be_followed_without_any_model(tmp_path):
    follow("evaluation.md", tmp_path, HF_HUB_OFFLINE="1")
    assert "new is better" in (tmp_path / "comparison/report.html").read_text("utf-8")
    assert "Worst cases" in (tmp_path / "mine/report.html").read_text("utf-8")
