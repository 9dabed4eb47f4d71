"""The one rule for a file that a user names: bonaface replaces only what it wrote itself, of the same kind."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from bonaface.errors import InputError

# A report's mark is in its footer, and a PDF's in its trailer.
EDGE_BYTES = 2**22


@dataclass(frozen=True)
class FileKind:
    """A kind of file: what writes it, and a regular expression that the bytes of no other file start with."""

    writer: str
    mark: bytes

    def matches(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(EDGE_BYTES)
            file.seek(max(len(start), path.stat().st_size - EDGE_BYTES))
            return re.match(self.mark, start + file.read(), re.DOTALL) is not None


def require_replaceable(path: str | os.PathLike[str], kind: FileKind) -> None:
    """Call this before the work, so that a slip of the keyboard costs neither a file nor the run."""
    path = Path(path)
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}")
    empty = path.is_file() and not path.stat().st_size
    if path.exists() and not empty and not kind.matches(path):
        raise InputError(f"{path} exists, and was not written by {kind.writer}; move it, or write elsewhere")


# bob's score files have the same names and the same first columns, so the mark is in those that follow.
_BOB = rb"claimed_id,test_label,is_bonafide,attack_type,score,"
_EVALUATE, _COMPARE = "`bonaface evaluate`", "`bonaface compare`"

BATCH_SCORES = FileKind("`bonaface score`", _BOB + rb"verdict,reasons,threshold,frames_used,")
TRIAL_SCORES = FileKind(_EVALUATE, _BOB + rb"(match_score,)?verdict,reasons,raw_score,")
METRICS = FileKind(_EVALUATE, rb'\{\n  "threshold": [^\n]*\n  "threshold_source": .*\n  "score_files": \[')
REPORT = FileKind(_EVALUATE, rb'\s*<!doctype html>.*<footer class="muted">\s*Written by bonaface ')
WORST_CASES = FileKind(_EVALUATE, rb"Presentation,Subject,Attack type,Fold,Verdict,Reasons,Score,Threshold\r")
COMPARISON = FileKind(_COMPARE, rb'\{\n  "compared_by": "bonaface ')
COMPARISON_REPORT = FileKind(_COMPARE, rb'\s*<!doctype html>.*<footer class="muted">\s*Compared by bonaface ')
SYSTEMS_TABLE = FileKind(_COMPARE, rb"System,APCER,[^\n]*,EER,[^\n]*AUC[^\n]*,Threshold\r")
DIFFERENCES_TABLE = FileKind(_COMPARE, rb"System,Against,APCER,[^\n]*,Sign test p\r")
BREAKDOWN_TABLE = FileKind(_COMPARE, rb'Error rate(,[^\n]* errors"?,[^\n]* total"?)?\r')
DISAGREEMENTS = FileKind(_COMPARE, rb"Presentation,Subject,Bona fide,Attack type,Fold,[^\n]* verdict")
LATEX_TABLE = FileKind(_COMPARE, rb"% Written by bonaface\.\n")
SPECTRAL_TABLE = FileKind(
    "`bonaface spectral evaluate`", rb"Method,Trained on,Tested on,EER,BPCER at development "
)
SPECTRAL_MODEL = FileKind("`bonaface spectral train`", rb'\{\s*"format":\s*"bonaface spectral model"')
# Nothing tells a converted score file from one of bob's own, so none is ever replaced.
CONVERTED_SCORES = FileKind("this run", rb"(?!)")

PICTURE_METADATA = {
    "png": {"Software": "bonaface"},
    "svg": {"Creator": "bonaface"},
    "pdf": {"Creator": "bonaface"},
}
"""What Matplotlib's `savefig` must be given, by format, for a file to be a `PICTURE`."""

_PICTURE_MARKS = (
    rb"\x89PNG.{37}Software\x00bonaface",
    rb"<\?xml.{0,1000}<dc:creator>\s*<cc:Agent>\s*<dc:title>bonaface<",
    # With Matplotlib's own header, since a document that embeds the figure carries its metadata too.
    rb"%PDF-1\.\d\n%\xac\xdc \xab\xba.*/Creator \(bonaface\)",
)
PICTURE = FileKind("bonaface", b"|".join(_PICTURE_MARKS))
