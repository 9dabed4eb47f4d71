"""Cues: the sources of evidence. Each is one module, here or in another package. docs/extending.md shows how."""

from bonaface.cues.classifiers import Classifiers, Expert
from bonaface.cues.conditions import Background, Quality
from bonaface.cues.continuity import Continuity, Frozen
from bonaface.cues.contrast import Contrast
from bonaface.cues.cue import Cue, Enrolments, Evidence
from bonaface.cues.edges import Edges
from bonaface.cues.familiarity import Familiarity
from bonaface.cues.one_class import OneClass
from bonaface.cues.taught import Taught
from bonaface.cues.turns import Turns

BUILT_IN: tuple[type[Cue], ...] = (
    Background,
    Continuity,
    Frozen,
    Quality,
    Classifiers,
    Contrast,
    Edges,
    Expert,
    Familiarity,
    OneClass,
    Taught,
)

__all__ = [
    "Background",
    "Classifiers",
    "Continuity",
    "Contrast",
    "Cue",
    "Edges",
    "Enrolments",
    "Evidence",
    "Expert",
    "Familiarity",
    "Frozen",
    "OneClass",
    "Quality",
    "Taught",
    "Turns",
]
