from dataclasses import MISSING, fields, replace

import numpy as np
import pytest

from bonaface import Reason
from bonaface.observations import Kind, Observation
from tests.observations import observation

FULL = observation(
    {"wide": [[1, 2, 3], [np.nan] * 3], "narrow": [[4], [5]]},
    close_ups=(True, False),
    seconds=(0.0, 0.25),
    turned=(1,),
    faults=(Reason.BLUR, Reason.NO_FACE),
    objections=(Reason.TOO_FEW_FRAMES,),
    hidden=1,
    skipped=3,
    light="12 grey",
    monochrome=True,
    digest="abc",
    kinds=(*Kind,) * 2,
    simulated={"wide": np.arange(18, dtype=np.float16).reshape(6, 3)},
)


def spelled_out(seen):
    def plain(value):
        if isinstance(value, dict):
            return {name: (rows.dtype, rows.shape, rows.tobytes()) for name, rows in value.items()}
        return value

    return {item.name: plain(getattr(seen, item.name)) for item in fields(seen)}


@pytest.mark.parametrize(
    "seen", [FULL, observation(faces=0, faults=(Reason.NO_FACE,))], ids=["full", "empty"]
)
def test_every_field_survives_being_stored(seen):
    again = Observation.from_bytes(seen.to_bytes(), "clip")
    assert spelled_out(again) == spelled_out(seen)
    assert {type(reason) for reason in again.faults + again.objections} == {Reason}


def test_the_full_example_sets_every_field():
    defaults = {item.name: item.default for item in fields(FULL) if item.default is not MISSING}
    del defaults["subject"]  # Like the media's name, it is never stored.
    assert [name for name, default in defaults.items() if getattr(FULL, name) == default] == []


def test_the_medias_name_is_not_stored():
    assert Observation.from_bytes(replace(FULL, media="passport.jpg").to_bytes()).media == ""
    assert b"passport" not in replace(FULL, media="passport.jpg", subject="passport").to_bytes()


def test_a_flipped_bit_anywhere_is_noticed_or_harmless():
    # Arrays of a real size, since a checksum is compared only once a member has been read to its end.
    seen = replace(FULL, features={"wide": np.ones((2, 3000), np.float32)})
    whole, expected, outcomes = seen.to_bytes(), spelled_out(seen), set()
    for position in [*range(900), *range(len(whole) - 500, len(whole))]:
        for bit in (1, 4, 32):
            damaged = bytearray(whole)
            damaged[position] ^= bit
            try:
                same = spelled_out(Observation.from_bytes(bytes(damaged), "clip")) == expected
                outcomes.add("harmless" if same else f"changed at {position}")
            except ValueError:
                outcomes.add("noticed")
    assert outcomes == {"harmless", "noticed"}


def test_features_are_added_face_by_face():
    seen = observation(faces=3).with_features({"a": np.ones((1, 2))}, np.array([False, True, False]))
    assert seen.unmeasured(["a"]).tolist() == [True, False, True]
    assert seen.unmeasured(["a", "b"]).all()


def test_fewer_simulations_keep_every_kind():
    fewer = FULL.with_simulations(1)
    assert (fewer.kinds, fewer.simulated_rows(["wide"])[:, 0].tolist()) == ((*Kind,), [0, 3, 6])
