"""`bonaface serve`."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import click

from bonaface.cli.options import (
    device_option,
    learn_option,
    matcher_option,
    preset_option,
    recipe_option,
    store_option,
)
from bonaface.cli.output import printable
from bonaface.cli.spectral import reader_options
from bonaface.errors import import_extra

if TYPE_CHECKING:
    from bonaface.service.config import ServiceConfig
    from bonaface.spectral import CaptureReader

COUNT = click.IntRange(min=1)
PEM = click.Path(exists=True, dir_okay=False)
EPILOG = (
    "The API key is $BONAFACE_API_KEY or, without it, one that is made at the first start and printed. "
    "Kept decisions are encrypted under $BONAFACE_TRAIL_KEY or, without it, under the API key. "
    "--cropped, --wavelengths, --dark and --white describe the camera of --spectral-model."
)


@click.command(epilog=EPILOG, context_settings={"show_default": True})
@store_option
@click.option("--host", default="127.0.0.1", help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes any free port.")
@click.option("--allow-origin", multiple=True, metavar="URL", help="A site whose pages may call. Repeatable.")
@click.option("--tls-cert", type=PEM, help="Serve HTTPS with this PEM certificate chain.")
@click.option("--tls-key", type=PEM, help="The certificate's private key.")
@click.option("--max-upload", default=64, type=COUNT, metavar="MB", help="The largest request.")
@click.option(
    "--workers", type=COUNT, metavar="N", help="Presentations judged at once.  [default: two a core]"
)
@click.option("--queue", default=64, type=click.IntRange(min=0), metavar="N", help="How many more may wait.")
@click.option(
    "--max-challenges",
    type=COUNT,
    metavar="N",
    help="Challenges at once.  [default: 4 or 10 a core, by the models]",
)
@click.option("--attempt-seconds", default=180, type=COUNT, metavar="S", help="How long an attempt lasts.")
@click.option("--max-failures", default=5, type=COUNT, metavar="N", help="Failures that bring a lock.")
@click.option("--lock-seconds", default=900, type=COUNT, metavar="S", help="How long a lock lasts.")
@click.option(
    "--keep-days",
    default=0,
    type=click.IntRange(0, 36500),
    metavar="N",
    help="Keep decisions and faces, encrypted.",
)
@matcher_option
@learn_option
@preset_option
@recipe_option
@click.option("--research", is_flag=True, help="Serve a store of the one-class model, which is not safe.")
@device_option
@click.option("--spectral-model", metavar="FILE", help="Also judge multispectral captures, with this model.")
@reader_options
def serve(**options: Any) -> None:
    """Serve the REST API and the camera page."""
    import_extra("fastapi_offline", "service")  # Unlike FastAPI, which it imports, nobody has it by chance.
    from bonaface import Verifier
    from bonaface.service.app import create_app
    from bonaface.service.config import key_file, saved_key
    from bonaface.service.monitoring import log, logging_to_stderr
    from bonaface.service.server import Listener

    if options["tls_key"] and not options["tls_cert"]:
        raise click.UsageError("--tls-key needs --tls-cert")
    given_key = os.environ.get("BONAFACE_API_KEY", "").strip()
    extra = _spectral_routes(options["spectral_model"], options["reader"])
    config = _config(given_key or saved_key(), options)
    listener = Listener(options["host"], options["port"], options["tls_cert"], options["tls_key"])
    listener.require_strong(config.key)
    click.echo("Loading the networks. A first run downloads them.")
    choices = {name: options[name] for name in ("preset", "recipe", "device", "matcher", "learn")}
    with logging_to_stderr(), Verifier(options["store"], **choices) as verifier:
        app = create_app(verifier, config, extra)
        # The operator's own key is not printed, since the output of a service is often kept.
        key = "from BONAFACE_API_KEY" if given_key else f"{config.key}  (kept in {key_file()})"
        link = "" if given_key else f"#key={quote(config.key, safe='')}"
        click.echo(f"\n  Store    {printable(verifier.store.name)}\n  API key  {key}")
        click.echo(f"  API      {listener.url}/docs\n  Page     {listener.url}/{link}\n")
        if listener.exposed and not options["tls_cert"]:
            warning = "Warning: without HTTPS, the key and faces cross the network in the clear."
            log("warning", logging.WARNING, message=warning)
        listener.run(app)


def _config(key: str, options: dict[str, Any]) -> ServiceConfig:
    from bonaface.attempts import Rules
    from bonaface.service.config import MEGABYTE, ChallengeLimits, ServiceConfig, default_workers
    from bonaface.weights.files import sha256

    return ServiceConfig(
        key,
        origins=options["allow_origin"],
        max_upload=options["max_upload"] * MEGABYTE,
        workers=options["workers"] or default_workers(),
        queue=options["queue"],
        challenges=ChallengeLimits(options["max_challenges"]),
        research=options["research"],
        keep_days=options["keep_days"],
        trail_key=os.environ.get("BONAFACE_TRAIL_KEY", "").strip() or None,
        spectral_sha256=options["spectral_model"] and sha256(Path(options["spectral_model"])),
        attempts=Rules(options["attempt_seconds"], options["max_failures"], options["lock_seconds"]),
    )


def _spectral_routes(path: str | None, reader: CaptureReader | None) -> list[Any]:
    if path is None or reader is None:
        return []
    from bonaface.service.routes.spectral import make_router
    from bonaface.spectral import SpectralModel

    return [make_router(SpectralModel.load(path), reader)]
