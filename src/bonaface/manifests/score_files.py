"""Score files in the CSV format of Idiap's bob.pad."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bonaface.manifests.presentations import read_attack_types
from bonaface.manifests.tables import Table, read_table
from bonaface.manifests.vocabulary import IS_BONA_FIDE, LABELS, Label
from bonaface.manifests.writing import write_table
from bonaface.metrics.scores import Scores

REQUIRED = ("is_bonafide", "score")
OPTIONAL = ("claimed_id", "test_label", "attack_type", "match_score")
ALIASES = {name: name for name in OPTIONAL} | {
    "label": "is_bonafide",
    "subject": "claimed_id",
}


def read_scores(path: str | Path) -> Scores:
    """Read `is_bonafide` and `score`, and `claimed_id`, `attack_type` and `match_score` where present.

    A score that is NaN or blank is a non-response. A manifest's `label` and `subject` serve as well.
    """
    return scores_in(read_table(path, REQUIRED, ALIASES))


def scores_in(table: Table) -> Scores:
    if table.headings["is_bonafide"] == "label":
        words, expected = LABELS, "bonafide or attack"
    else:
        words, expected = IS_BONA_FIDE, "True or False"
    truth = {word: label is Label.BONA_FIDE for word, label in words.items()}
    bona_fide = table.choice("is_bonafide", truth, expected)
    subjects = table.text("claimed_id")
    return Scores.of(
        table.numbers("score"),
        bona_fide,
        attack_type=read_attack_types(table, bona_fide),
        subject=subjects if any(subjects) else None,
        match_score=table.numbers("match_score") if "match_score" in table.columns else None,
    )


def write_scores(
    path: str | Path, scores: Scores, names: Sequence[str], extra: Mapping[str, Sequence[object]] = {}
) -> None:
    """Write bob's five columns, with `names` as `test_label`, and then any `extra` ones."""
    columns: dict[str, Sequence[object]] = {
        "claimed_id": scores.subject.values() if scores.subject else [""] * len(names),
        "test_label": names,
        "is_bonafide": scores.bona_fide.tolist(),
        "attack_type": scores.attack_type.values(),
        "score": scores.score.tolist(),
    }
    if scores.match_score is not None:
        columns["match_score"] = scores.match_score.tolist()
    for name, values in extra.items():
        columns[f"extra_{name}" if name in columns else name] = values
    write_table(path, list(columns), zip(*columns.values(), strict=True))


def convert_scores(source: str | Path, target: str | Path) -> None:
    """Write any score file that we can read as one that bob can, with its other columns."""
    table = read_table(source, REQUIRED, ALIASES)
    others = {name: table.text(name) for name in table.columns if name not in (*REQUIRED, *OPTIONAL)}
    write_scores(target, scores_in(table), table.text("test_label"), others)
