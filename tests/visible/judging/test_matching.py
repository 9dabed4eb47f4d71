import numpy as np
import pytest

from bonaface import Matcher
from bonaface.errors import ModelError
from bonaface.visible.judging.matching import Gallery, match

MATCHER = Matcher("angles", np.ravel, np.cos(np.radians(40)))  # Its margin is 0.047.


def at(*degrees):
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


GALLERY = Gallery(["ann", "ann", "bea", "cy"], at(0, 180, 30, 100))


@pytest.mark.parametrize(
    ("faces", "claimed", "expected"),
    [
        ([-10], None, "ann"),
        ([185], None, "ann"),
        ([100, 110, 90], None, "cy"),
        ([260], None, "not_matched"),
        ([16], None, "several_matches"),
        ([16], "ann", "ann"),
        ([35], "ann", "not_matched"),  # It is near enough, but clearly Bea's.
        ([100], "ann", "not_matched"),
        ([100, 100, 0], "cy", "not_matched"),
        ([], "ann", "no_face"),
        ([0], "dee", "needs_capture"),
    ],
)
def test_a_match_names_one_person_or_objects(faces, claimed, expected):
    found = match(MATCHER, GALLERY, list(at(*faces)), claimed)
    assert (found.subject or found.objection) == expected and (found.subject is None) != (
        found.objection is None
    )


def test_an_empty_gallery_matches_nobody():
    assert match(MATCHER, Gallery([], np.empty(0)), list(at(0))).objection == "needs_capture"


def test_a_face_with_no_embedding_is_not_passed_over():
    assert match(MATCHER, GALLERY, [*at(0), None]).objection == "no_face"


def test_embeddings_of_another_length_are_named():
    with pytest.raises(ModelError, match="gives 3 numbers"):
        GALLERY.similarities([np.ones(3)])
