"""`bonaface watch`."""

import io
import json
import re
import signal
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from bonaface.cli.options import device_option, learn_option, matcher_option, store_option
from bonaface.cli.output import STATUSES, describe, exit_status, json_option
from bonaface.results import Verdict

if TYPE_CHECKING:
    from bonaface.visible.live.visits import Preview, Prompt, Visit, When


@click.command()
@click.argument("source", envvar="BONAFACE_SOURCE")
@click.option(
    "--subject", metavar="NAME", help="Judge everyone as this enrolled person's claim, as `verify` does."
)
@click.option(
    "--faces",
    type=click.Path(file_okay=False, path_type=Path),
    help="Save each judged face in this folder's live/ or attack/, for your matcher.",
)
@click.option(
    "--challenge", is_flag=True, help="Ask the person to turn their head when a look is not enough."
)
@click.option("--always-challenge", is_flag=True, help="Ask everyone to turn their head.")
@click.option("--moves", metavar="LIST", help="The turns that may be asked for.  [default: left,right]")
@click.option(
    "--pace", type=float, help="From 0.25 to 1. 0.5 gives twice the time for each turn.  [default: 1]"
)
@click.option("--show", is_flag=True, help="Open a window with the picture, the guidance and the verdict.")
@click.option("--record", type=Path, metavar="FILE.mp4", help="Record the same to a new video.")
@store_option
@matcher_option
@learn_option
@device_option
@json_option
def watch(
    source: str,
    subject: str | None,
    faces: Path | None,
    challenge: bool,
    always_challenge: bool,
    moves: str | None,
    pace: float | None,
    show: bool,
    record: Path | None,
    store: str | None,
    matcher: str | None,
    learn: bool,
    device: str,
    as_json: bool,
) -> None:
    """Give a verdict each time that somebody steps up, and with a matcher their name.

    SOURCE, or $BONAFACE_SOURCE, is a camera's number, the URL of an RTSP or MJPEG stream, or a video file. Ctrl-C or
    SIGTERM stops a camera, with status 0. A file ends with the status of `check`, or with 3 if nobody was judged.
    """
    from bonaface import Verifier
    from bonaface.cli.display import annotated, recording, window
    from bonaface.media.feeds import is_live
    from bonaface.visible.live.prompts import MOVES

    when: When = "always" if always_challenge else "if-needed" if challenge else "never"
    if when == "never" and (moves is not None or pace is not None or learn):
        raise click.UsageError("--moves, --pace and --learn need --challenge or --always-challenge")

    def stamp(event: Prompt | Visit) -> str:
        return event.time if is_live(source) else f"{event.seconds:.1f} s"

    def say(prompt: Prompt) -> None:
        click.echo(json.dumps(asdict(prompt)) if as_json else f"{stamp(prompt)}  prompt: {prompt.text}")

    statuses, finished = set[int](), False
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        verifier = stack.enter_context(Verifier(store, device=device, matcher=matcher, learn=learn))
        if faces is not None:
            faces.mkdir(mode=0o700, parents=True, exist_ok=True)
        screens = [stack.enter_context(window())] if show else []
        screens += [stack.enter_context(recording(record))] if record else []

        def draw(preview: Preview) -> None:
            # Only in a mirror does one arrow suit both the person and their picture.
            picture = annotated(preview, mirrored=when != "never")
            for screen in screens:
                screen(picture, preview.seconds)

        visits = verifier.watch(
            source,
            subject,
            preview=draw if screens else None,
            challenge=when,
            on_prompt=say,
            moves=MOVES if moves is None else moves.split(","),
            pace=1 if pace is None else pace,
        )
        for visit in stack.enter_context(closing(visits)):
            saved = {} if faces is None else {"face": _save(visit, faces)}
            click.echo(
                json.dumps(visit.to_dict() | saved) if as_json else f"{stamp(visit)}  {describe(visit)}"
            )
            statuses.add(STATUSES[visit.verdict])
        finished = True
    if not is_live(source):
        # A part of a file must not pass for the whole.
        sys.exit(exit_status(statuses or {3}) if finished else 2)


def _save(visit: Visit, faces: Path) -> str | None:
    """Each verdict has its own folder, so that a matcher that reads live/ never meets an attack."""
    from PIL import Image

    from bonaface.manifests.writing import write_atomically

    face = visit.image if visit else visit.refused_image
    if face is None or visit.verdict is Verdict.RETRY:
        return None
    path = faces / visit.verdict / f"{re.sub(r'[-:]', '', visit.time[:23])}-{visit.frame}.png"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    Image.fromarray(face).save(content := io.BytesIO(), "PNG")
    write_atomically(path, content.getvalue(), mode=0o600)
    return str(path)
