"""`bonaface spectral`: detection with a multispectral camera."""

import functools
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from bonaface.cli.metrics import aligned
from bonaface.cli.output import json_option, judge_each, printable, progress
from bonaface.cli.spectral_demo import demo
from bonaface.errors import MediaError
from bonaface.outputs import PICTURE, SPECTRAL_MODEL, require_replaceable
from bonaface.results import Result

if TYPE_CHECKING:
    import numpy as np

    from bonaface.spectral import CaptureReader

FILE = click.Path(dir_okay=False, path_type=Path)
METHOD_NAMES = "one-class, svm, svm-normalised, score-fusion, image-fusion or image-fusion-max"

captures_argument = click.argument("captures", metavar="CAPTURE...", nargs=-1, required=True)
model_option = click.option(
    "--model", "model_path", type=FILE, required=True, help="The camera's model file."
)


def reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command a `reader`."""

    @click.option("--cropped", is_flag=True, help="Each capture is already a face.")
    @click.option(
        "--wavelengths", metavar="NM", help="For files that lack them: 450,550,650,850 or 400:1000:5."
    )
    @click.option("--dark", metavar="CAPTURE", help="A capture with the lens covered.")
    @click.option("--white", metavar="CAPTURE", help="A capture of a white target.")
    @functools.wraps(command)
    def with_reader(
        cropped: bool, wavelengths: str | None, dark: str | None, white: str | None, **rest: Any
    ) -> None:
        if rest.get("spectral_model", "") is None:  # `serve` with no such model must run without the extra.
            command(reader=None, **rest)
            return
        from bonaface.media.cubes import parse_wavelengths
        from bonaface.spectral import CaptureReader

        bands = None if wavelengths is None else parse_wavelengths(wavelengths)
        command(reader=CaptureReader(wavelengths=bands, cropped=cropped, dark=dark, white=white), **rest)

    return with_reader


def bsif_bank(context: click.Context, parameter: click.Parameter, value: str | None) -> np.ndarray | None:
    if value is None:
        return None
    from bonaface.spectral import bsif

    size, _, bits = value.partition(":")
    if size.isdecimal() and bits.isdecimal():
        return bsif.learn_filters(int(size), int(bits))
    return bsif.load_filters(value)


bsif_option = click.option(
    "--bsif",
    "filters",
    metavar="BANK",
    callback=bsif_bank,
    help="Filters for the fusion methods: SIZE:BITS to learn them, or an original .mat bank.  [default: 7:8]",
)
reading = functools.partial(progress, description="Reading")


@click.group()
def spectral() -> None:
    """Tell skin from other materials with a multispectral camera.

    A capture is a folder of band images, or a TIFF, ENVI, MATLAB, HDF5 or NumPy cube.
    """


spectral.add_command(demo)


@spectral.command()
@click.argument("manifest", type=FILE)
@model_option
@click.option("--method", default="one-class", show_default=True, metavar="NAME", help=f"{METHOD_NAMES}.")
@click.option(
    "--apcer",
    type=click.FloatRange(0, 1, max_open=True),
    help="The development APCER at the threshold, for methods that learn from attacks.  [default: 0.05]",
)
@bsif_option
@reader_options
def train(
    manifest: Path,
    model_path: Path,
    method: str,
    apcer: float | None,
    filters: np.ndarray | None,
    reader: CaptureReader,
) -> None:
    """Learn a model for one camera. The default method needs only bona fide captures."""
    from bonaface.spectral import training
    from bonaface.spectral.population import ADVISED_BANDS

    require_replaceable(model_path, SPECTRAL_MODEL)  # Now, so that a slip does not waste the training.
    done = training.train(manifest, method, reader, apcer=apcer, filters=filters, progress=reading)
    done.model.save(model_path)
    for name, reason in done.skipped.items():
        click.echo(f"Passed over {printable(name)}: {reason}", err=True)
    if len(done.model.wavelengths) < ADVISED_BANDS:
        click.echo(
            "So few bands let some masks and prints pass as skin: require the visible check as well.",
            err=True,
        )
    click.echo(
        f"Trained {method} on {done.captures} captures of {done.people} people "
        f"in {len(done.model.wavelengths)} bands, and wrote {printable(str(model_path))}"
    )


@spectral.command()
@captures_argument
@model_option
@click.option(
    "--explain", type=FILE, help="Draw the skin map of one capture in this .png, .svg or .pdf file."
)
@json_option
@reader_options
def verify(
    captures: tuple[str, ...], model_path: Path, explain: Path | None, as_json: bool, reader: CaptureReader
) -> None:
    """Judge each capture. Exit status: 0 live, 1 attack, 2 error, 3 retry."""
    from bonaface.spectral import SpectralModel

    if explain and len(captures) > 1:
        raise click.UsageError("--explain draws one capture at a time")
    if explain:
        require_replaceable(explain, PICTURE)
    model = SpectralModel.load(model_path)

    def judge(capture: str) -> Result:
        face = model.face(capture, reader)
        result = model.judge(face)
        if explain:
            from bonaface.spectral.figures import save_figure, skin_figure

            if figure := skin_figure(model, face, result):
                save_figure(figure, explain)
            else:
                click.echo("There is no face to draw.", err=True)
        return result

    judge_each(judge, captures, as_json)


@spectral.command()
@captures_argument
@click.option("--plot", type=FILE, help="Also draw them in this .png, .svg or .pdf file.")
@json_option
@reader_options
def signature(captures: tuple[str, ...], plot: Path | None, as_json: bool, reader: CaptureReader) -> None:
    """Print the mean of each band over the face. Exit status: 2 unreadable, 3 no face."""
    if plot:
        require_replaceable(plot, PICTURE)
    faces, status = {}, 0
    for capture in captures:
        try:
            face = reader.face(capture)
        except MediaError as error:
            click.echo(f"Error: {printable(str(error))}", err=True)
            status = 2
            continue
        means = None if face.signature is None else face.signature.tolist()
        bands, reasons = face.wavelengths.tolist(), [face.fault] if face.fault else []
        if as_json:
            click.echo(
                json.dumps({"media": capture, "wavelengths": bands, "signature": means, "reasons": reasons})
            )
        else:
            click.echo(
                f"{printable(capture)}:" + "".join(f" [{reason}] {reason.advice}" for reason in reasons)
            )
            for band, mean in zip(bands, means or [], strict=False):
                click.echo(f"{band:10g} nm  {mean:.6g}")
        if means is None:
            status = status or 3
        elif plot:
            faces[printable(capture)] = face
    if plot and faces:
        from bonaface.spectral.figures import save_figure, signature_figure

        save_figure(signature_figure(faces), plot)
    sys.exit(status)


@spectral.command()
@click.argument("manifest", type=FILE)
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), required=True, help="A folder to write."
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help=f"{METHOD_NAMES}. Repeat it for several; the report is of the first.  [default: all]",
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="Of the split of people.")
@bsif_option
@reader_options
def evaluate(
    manifest: Path,
    out: Path,
    methods: tuple[str, ...],
    seed: int,
    filters: np.ndarray | None,
    reader: CaptureReader,
) -> None:
    """Train and test every method on every pair of attack types, with people split 10/20/20."""
    from bonaface.evaluation.report.content import percent
    from bonaface.evaluation.spectral import evaluate_spectral
    from bonaface.spectral.methods import METHODS

    summary = evaluate_spectral(
        manifest, out, reader, methods=methods or METHODS, filters=filters, seed=seed, progress=reading
    )
    for warning in summary["warnings"]:
        click.echo(f"Warning: {printable(warning)}", err=True)
    table = summary["tables"][0]
    headings = [column.replace("at development APCER ", "@") for column in table["columns"]]
    click.echo("\n".join(aligned(headings, table["rows"])))
    click.echo(
        f"\n{summary['title']}\n"
        f"APCER {percent(summary['apcer'])} (worst type), BPCER {percent(summary['bpcer'])}\n"
        f"Threshold: {summary['threshold_source']}\nReport: {printable(str(out / 'report.html'))}"
    )
