"""`bonaface score`."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from bonaface.cli.batch_options import choose_engine, engine_options, watch
from bonaface.cli.options import device_option, matcher_option, store_option
from bonaface.cli.output import json_option, printable

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("manifest", type=FILE)
@click.option("--out", required=True, type=FILE, help="The score file to write.")
@store_option
@matcher_option
@device_option
@engine_options
@json_option
def score(
    manifest: Path,
    out: Path,
    store: str | None,
    matcher: str | None,
    device: str,
    engine: str,
    address: str | None,
    workers: int | None,
    as_json: bool,
) -> None:
    """Judge every presentation of a manifest against a store.

    A row is judged as `verify` would judge it or, if it has no subject, as `check` would. After an interruption,
    the same command resumes.
    """
    from bonaface.evaluation.archive import score_archive

    chosen = choose_engine(engine, address, workers)
    tally = score_archive(
        manifest, out, store=store, device=device, matcher=matcher, engine=chosen, progress=watch
    )
    if as_json:
        click.echo(json.dumps(asdict(tally)))
    else:
        resumed = f" ({tally.resumed:,} from an earlier run)" if tally.resumed else ""
        click.echo(
            f"{printable(str(out))}: {tally.live:,} live, {tally.attack:,} attack, {tally.retry:,} retry{resumed}"
        )
    for count, cause in (
        (tally.unreadable, "could not be read"),
        (tally.not_enrolled, "named nobody who is enrolled"),
    ):
        if count:
            click.echo(f"Warning: {count:,} of the retries {cause}.", err=True)
