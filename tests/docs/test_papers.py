from tests.docs.guides import follow


def test_the_guide_to_the_papers_runs(tmp_path):
    follow("papers.md", tmp_path)
