from tests.docs.guides import follow


def test_the_guide_to_a_multispectral_camera(tmp_path):
    assert follow("multispectral.md", tmp_path) == 8
    assert (tmp_path / "skin.png").is_file() and (tmp_path / "report/table-1.csv").is_file()
