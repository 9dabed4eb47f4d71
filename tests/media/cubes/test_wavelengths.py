import pytest
from hypothesis import given
from hypothesis import strategies as st

from bonaface.errors import InputError
from bonaface.media.cubes.wavelengths import from_names, parse_wavelengths


@pytest.mark.parametrize(
    "text", ["450,550,650", "450 550 650 nm", "[450nm; 550nm; 650nm]", "0.45, 0.55, 0.65", "450:650:100"]
)
def test_spellings_of_one_list(text):
    assert parse_wavelengths(text).tolist() == [450, 550, 650]


@pytest.mark.parametrize(
    "text", ["", "red", "450,nan", "450,-1", "400:300:5", "400:900:0", "400:900:1e-9", "45,550"]
)
def test_what_is_not_a_list_is_refused(text):
    with pytest.raises(InputError, match="wavelengths"):
        parse_wavelengths(text)


@given(st.lists(st.floats(200, 15_000), min_size=1), st.sampled_from([",", ", ", " ", ";"]))
def test_any_list_reads_back(values, separator):
    assert parse_wavelengths(separator.join(map(repr, values))).tolist() == values


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["425nm", "face_930"], [425, 930]),
        (["s1024_b1_0425", "s1024_b2_0930"], [425, 930]),
        (["30cm_425.5 NM", "30cm_0.93um"], [425.5, 930]),
        (["IMG_0401", "IMG_0402", "IMG_0403"], [None, None, None]),
        (["band1", "band2"], [None, None]),
    ],
)
def test_wavelengths_in_names(names, expected):
    assert from_names(names) == expected
