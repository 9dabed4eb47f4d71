"""`bonaface threshold`, `bonaface calibrate` and `bonaface teach`."""

import json
from dataclasses import asdict
from functools import partial

import click

from bonaface.cli.options import device_option, matcher_option, store_option
from bonaface.cli.output import json_option, printable, progress


@click.command()
@click.argument("value", type=float, required=False)
@store_option
def threshold(value: float | None, store: str | None) -> None:
    """Show or set the lowest score that is live.

    It holds for the whole store, and cannot be below the default.
    """
    from bonaface import Verifier

    with Verifier(store) as verifier:
        if value is not None:
            verifier.set_threshold(value)
        elif store is not None and not verifier.store.exists:
            raise click.UsageError(f"there is no store at {printable(verifier.store.name)}")
        click.echo(f"{verifier.threshold:g}")


@click.command()
@click.argument("manifest", required=False)
@click.option(
    "--bpcer", type=float, default=0.02, show_default=True, help="The share of genuine captures to refuse."
)
@click.option("--reset", is_flag=True, help="Go back to the default threshold.")
@store_option
@device_option
@json_option
def calibrate(
    manifest: str | None, bpcer: float, reset: bool, store: str | None, device: str, as_json: bool
) -> None:
    """Raise the threshold, from genuine captures.

    MANIFEST lists captures that were not enrolled. Rows labelled as attacks are passed over, and a subject who is
    not enrolled is judged as by `check`.
    """
    from bonaface import Verifier
    from bonaface.manifests import read_manifest

    if reset == (manifest is not None):
        raise click.UsageError("give either MANIFEST or --reset")
    with Verifier(store, device=device) as verifier:
        if manifest is None:
            verifier.reset_threshold()
            click.echo("The threshold is the default again")
            return
        rows = [row for row in read_manifest(manifest, require=()) if row.label != "attack"]
        captures = [(row.subject or None, row.path) for row in rows]
        done = verifier.calibrate(captures, bpcer, progress=partial(progress, description="Calibrating"))
    line = f"Threshold {done.threshold:.3f} for a BPCER of {100 * bpcer:g}%, from {done.captures} captures"
    click.echo(json.dumps(asdict(done)) if as_json else f"{line} ({done.retries} more were retries)")


@click.command()
@click.argument("media", nargs=-1)
@click.option("--attack-type", metavar="NAME", help="What kind of attack MEDIA shows, such as print.")
@click.option("--undo", is_flag=True, help="Forget all that was taught of this type.")
@click.option("--shows", metavar="NAME", help="The enrolled person in MEDIA, with whom it is to be erased.")
@store_option
@matcher_option
@device_option
def teach(
    media: tuple[str, ...],
    attack_type: str | None,
    undo: bool,
    shows: str | None,
    store: str | None,
    matcher: str | None,
    device: str,
) -> None:
    """Refine the models with known attacks.

    Without MEDIA or --undo, list what has been taught.
    """
    from bonaface import Verifier

    if undo and media:
        raise click.UsageError("--undo forgets a whole type of attack, and takes no MEDIA")
    with Verifier(store, device=device, matcher=matcher) as verifier:
        if media or undo:
            if attack_type is None:
                raise click.UsageError("name the --attack-type")
            if undo:
                verifier.unteach(attack_type)
            else:
                verifier.teach(
                    *media,
                    attack_type=attack_type,
                    shows=shows,
                    progress=partial(progress, description="Teaching"),
                )
        lessons = [f"{printable(kind)}: {count} taught" for kind, count in verifier.lessons().items()]
    click.echo("\n".join(lessons) or "No attacks are taught")
