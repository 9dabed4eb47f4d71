"""What every reader returns."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bonaface.errors import InputError
from bonaface.evaluation.datasets.annotations import Annotations
from bonaface.evaluation.overlap import refuse_overlap
from bonaface.evaluation.protocols import Protocol, cross_day, same_day, strangers
from bonaface.manifests import ManifestRow

type Builder = Callable[[Sequence[ManifestRow]], Protocol]

MANIFEST = "manifest"
FOR_ANY_DATASET: dict[str, Builder] = {"cross-day": cross_day, "same-day": same_day, "strangers": strangers}


@dataclass(frozen=True)
class Dataset:
    """Labelled presentations, with the protocols and face positions that came with them.

    Attributes
    ----------
    kind : manifest, replay-attack, replay-mobile, oulu-npu, msu-mfsd or nuaa.
    own_protocols : the first is the default.
    annotations : reads one presentation's boxes or eyes, which are empty where the dataset has none.
    """

    kind: str
    root: Path
    presentations: tuple[ManifestRow, ...]
    own_protocols: Mapping[str, Builder]
    annotations: Callable[[ManifestRow], Annotations] = lambda _: Annotations()

    @property
    def protocol_names(self) -> list[str]:
        return [*self.own_protocols, *FOR_ANY_DATASET]

    def protocol(self, name: str | None = None) -> Protocol:
        """A protocol by name, checked for overlap. None, or "own", is the dataset's own."""
        builders = {**self.own_protocols, **FOR_ANY_DATASET}
        key = re.sub(r"[\s_]", "-", (name or "own").strip().lower())
        if name is None or (key == "own" and self.own_protocols):
            key = self.protocol_names[0]
        build = builders.get(key) or builders.get(f"protocol-{key}")
        if build is None:
            raise InputError(f"this {self.kind} has no protocol {name!r}: use {', '.join(sorted(builders))}")
        if build is not strangers and (unnamed := [item for item in self.presentations if not item.subject]):
            raise InputError(
                f"row {unnamed[0].row} has no subject, which every protocol but `strangers` needs"
            )
        protocol = build(self.presentations)
        if not any(fold.test.all_probes for fold in protocol.folds):
            raise InputError(f"{self.root} holds none of the files that {protocol.name} tests on")
        # A published dataset's lists are fixed; it is in a manifest that a file turns up under two names.
        refuse_overlap(protocol, compare_contents=self.kind == MANIFEST)
        return protocol

    def name_of(self, presentation: ManifestRow) -> str:
        """Its path from the dataset's folder, which is the same on every machine."""
        path = presentation.path
        return (path.relative_to(self.root) if path.is_relative_to(self.root) else path).as_posix()


def matching(pattern: str, files: Sequence[Path]) -> Iterator[tuple[Path, dict[str, str]]]:
    """The files whose path ends in the pattern, with its named groups in lower case."""
    ending = re.compile(f"/(?:{pattern})$", re.IGNORECASE)
    for file in files:
        if found := ending.search(file.as_posix()):
            yield file, {name: value.lower() for name, value in found.groupdict("").items()}
