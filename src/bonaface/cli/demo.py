"""`bonaface demo`."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bonaface.cli.output import describe

if TYPE_CHECKING:
    import numpy as np

    from bonaface import Verifier

NEXT_STEPS = """
These captures were simulated, so they show the steps and prove nothing. Try your own:

  bonaface enroll me selfie-video.mp4
  bonaface verify me another-day.mp4 phone-replay.mp4
  bonaface serve      # the same in a browser, with your webcam"""


@click.command()
@click.option(
    "--save", type=Path, metavar="FOLDER", help="Only write such captures to a new folder, for the guides."
)
def demo(save: Path | None) -> None:
    """Enrol, verify and take a challenge, on simulated captures."""
    if save is None:
        _show()
    else:
        _save(save)


def _show() -> None:
    from bonaface import Verifier
    from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame

    click.echo(
        "Enrolling from a simulated clip of a public-domain NASA portrait. A first run downloads 88 MB."
    )
    probes = {
        "the person, in dimmer light": genuine_frame(100, gain=0.7),
        "a print of them": attack_frame(101),
        "a phone that shows them": attack_frame(102, screen=True),
        "nobody": empty_frame(),
    }
    with tempfile.TemporaryDirectory() as folder, Verifier(Path(folder) / "demo.db") as verifier:
        verifier.enroll("demo", [genuine_frame(seed) for seed in range(8)])
        cues = ", ".join(verifier.evidence("demo"))
        click.echo(f"Enrolled with the {verifier.recipe.detector} detector. Evidence: {cues}.\n")
        for label, frame in probes.items():
            click.echo("  " + describe(replace(verifier.verify("demo", frame), media=label)))
        _show_challenges(verifier)
    click.echo(NEXT_STEPS)


def _save(folder: Path) -> None:
    from PIL import Image

    from bonaface.cli.display import recording
    from bonaface.visible.demo import attack_frame, empty_frame, genuine_frame

    (folder / "staff" / "alice").mkdir(parents=True)
    stills = {"tuesday.jpg": genuine_frame(100), "print.jpg": attack_frame(101), "empty.jpg": empty_frame()}
    for name, pixels in stills.items():
        Image.fromarray(pixels).save(folder / name, quality=92)
    person, away = [genuine_frame(seed) for seed in range(8)], [empty_frame()] * 8
    door = person + away + [attack_frame(101 + 4 * number) for number in range(8)] + away
    for name, frames in {"monday.mp4": person, "staff/alice/monday.mp4": person, "door.mp4": door}.items():
        with recording(folder / name) as record:
            for number, frame in enumerate(frames):
                record(frame, number / 5)
    click.echo(f"Saved simulated captures in {folder}")


def _show_challenges(verifier: Verifier) -> None:
    from bonaface.visible.demo import answer, turned_frame
    from bonaface.visible.live.visits import sentence

    seeds = count()
    click.echo(
        "\nA challenge asks for turns of the head at random. The frames and their times are simulated."
    )
    sitters: dict[str, Callable[[float], np.ndarray]] = {
        "a head that turns": lambda turn: turned_frame(next(seeds), turn),
        "a still that is warped to fake the turns": lambda turn: turned_frame(next(seeds), turn, solid=False),
    }
    for label, frame in sitters.items():
        click.echo()
        challenge = verifier.challenge("demo")
        for seconds, prompt in answer(challenge, frame):
            click.echo(f"  {seconds:4.1f} s  {sentence(prompt)}")
        click.echo("  " + describe(replace(challenge.finish(), media=label)))
