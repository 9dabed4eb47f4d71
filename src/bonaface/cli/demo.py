"""`bonaface demo`."""

import tempfile
from dataclasses import replace
from pathlib import Path

import click

from bonaface.cli.output import describe

NEXT_STEPS = """
These captures were simulated, so they show the steps and prove nothing. Try your own:

  bonaface enroll me selfie-video.mp4
  bonaface verify me another-day.mp4 phone-replay.mp4
  bonaface serve      # the same in a browser, with your webcam"""


@click.command()
def demo() -> None:
    """Enrol and verify on simulated captures."""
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
    click.echo(NEXT_STEPS)
