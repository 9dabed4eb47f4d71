"""Lining up the trials of several systems, so that they are compared on the same presentations."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from bonaface.errors import InputError
from bonaface.evaluation.systems import System
from bonaface.evaluation.trials import Trial
from bonaface.manifests.vocabulary import name_key

type Key = tuple[str, str, int]
"""A presentation's name, its fold, and how many rows with the same two come before it."""


def pair(systems: Sequence[System], *, common: bool) -> tuple[list[System], list[str]]:
    """The systems with the same trials in the same order, and a warning for each kind that was left out.

    Files whose trials differ are refused, unless only those in `common` are wanted. A trial that any system
    never read is left out of all.
    """
    folds = all(any(trial.fold for trial in system.trials) for system in systems)
    indexes = [index(system.trials, folds) for system in systems]
    shared = [key for key in indexes[0] if all(key in other for other in indexes[1:])]
    warnings = []
    for system, own in zip(systems, indexes, strict=True):
        if unshared := own.keys() - shared:
            fault = (
                f"{len(unshared):,} of the {len(own):,} trials of {system.name} are not in every file, "
                f"such as {describe(*min(unshared))}"
            )
            if not shared:
                raise InputError(f"{fault}: the files have none in common")
            if not common:
                raise InputError(f"{fault}: --common compares the {len(shared):,} that are")
            warnings.append(f"{fault}. They are left out.")

    rows = [[own[key] for own in indexes] for key in shared]
    read = [reconciled(row, systems) for row in rows if all(trial.read for trial in row)]
    if not read:
        raise InputError("no trial was read by every system: see the files' reasons column")
    if len(read) < len(rows):
        warnings.append(
            f"{len(rows) - len(read):,} of the {len(rows):,} trials were never read by at least one system, and "
            "count in no system's rates. Their files are unreadable, or their subjects are not enrolled."
        )
    columns = zip(*read, strict=True)
    return [replace(system, trials=trials) for system, trials in zip(systems, columns, strict=True)], warnings


def index(trials: Sequence[Trial], folds: bool) -> dict[Key, Trial]:
    seen: Counter[tuple[str, str]] = Counter()
    found = {}
    # One presentation may be tried against several people, whom the files need not list in the same order.
    for trial in sorted(trials, key=lambda trial: name_key(trial.subject)):
        place = trial.name.replace("\\", "/").removeprefix("./"), trial.fold if folds else ""
        found[*place, seen[place]] = trial
        seen[place] += 1
    return found


def describe(name: str, fold: str, repeat: int) -> str:
    return ("a repeat of " if repeat else "") + repr(name) + (f" in {fold}" if fold else "")


def reconciled(row: Sequence[Trial], systems: Sequence[System]) -> list[Trial]:
    """One trial as each system judged it. What only some of their files say about it holds for all."""

    def agreed(what: str, values: Sequence[str]) -> str:
        stated = [(value, system.name) for value, system in zip(values, systems, strict=True) if value]
        first, first_system = stated[0] if stated else ("", "")
        for value, system in stated[1:]:
            if value != first and name_key(value) != name_key(first):
                raise InputError(
                    f"the {what} of {row[0].name!r} is {first!r} for {first_system}, but {value!r} for {system}"
                )
        return first

    agreed("label", ["bona fide" if trial.bona_fide else "attack" for trial in row])
    subject = agreed("subject", [trial.subject for trial in row])
    attack_type = agreed("attack type", [trial.attack_type for trial in row])
    groups = {column: value for trial in reversed(row) for column, value in trial.groups.items()}
    return [
        trial
        if (trial.subject, trial.attack_type, trial.groups) == (subject, attack_type, groups)
        else replace(trial, subject=subject, attack_type=attack_type, groups=groups)
        for trial in row
    ]
