import pytest
from matplotlib.figure import Figure

from bonaface import outputs
from bonaface.errors import InputError


@pytest.mark.parametrize("inches", [(10, 4.2), (6, 1)])
def test_somebody_elses_figure_is_kept_even_if_it_has_an_explanations_size(tmp_path, inches):
    Figure(figsize=inches).savefig(tmp_path / "theirs.png", dpi=110)
    with pytest.raises(InputError, match="was not written by bonaface"):
        outputs.require_replaceable(tmp_path / "theirs.png", outputs.PICTURE)


def test_a_new_or_empty_file_may_be_written_but_not_a_folder_or_a_file_in_none(tmp_path):
    (tmp_path / "empty").touch()
    for name in ("new", "empty"):
        outputs.require_replaceable(tmp_path / name, outputs.PICTURE)
    with pytest.raises(InputError, match="exists"):
        outputs.require_replaceable(tmp_path, outputs.PICTURE)
    with pytest.raises(InputError, match="no folder"):
        outputs.require_replaceable(tmp_path / "absent" / "new", outputs.PICTURE)


def test_one_commands_file_is_not_anothers_to_replace(tmp_path):
    Figure().savefig(tmp_path / "why.png", metadata=outputs.PICTURE_METADATA["png"])
    outputs.require_replaceable(tmp_path / "why.png", outputs.PICTURE)
    with pytest.raises(InputError, match="was not written by"):
        outputs.require_replaceable(tmp_path / "why.png", outputs.BATCH_SCORES)
