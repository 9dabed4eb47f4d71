"""The `bonaface` command, and the one place where a fault becomes a line and an exit status."""

import importlib
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from bonaface.cli.output import printable
from bonaface.errors import BonafaceError
from bonaface.redaction import is_private, shown

# Each command is the function of its name in the module given here.
MODULES = {
    "demo": "demo",
    "enroll": "enrolment",
    "verify": "verification",
    "check": "verification",
    "identify": "verification",
    "watch": "watch",
    "subjects": "subjects",
    "threshold": "tuning",
    "calibrate": "tuning",
    "teach": "tuning",
    "recipe": "recipe",
    "serve": "serve",
    "score": "score",
    "evaluate": "evaluate",
    "metrics": "metrics",
    "compare": "compare",
    "spectral": "spectral",
    "models": "installation",
    "doctor": "installation",
}


class Failure(click.ClickException):
    exit_code = 2


def _without_secrets(message: str, words: Sequence[str]) -> str:
    """A URL or a picture may have been typed in any argument's place, and click and the system quote those."""
    values = [word.partition("=")[2] if word.startswith("--") else word for word in words]
    for value in filter(is_private, values):
        for spelling in (value, str(Path(value))):
            for quoted in (spelling, repr(spelling)[1:-1], printable(spelling)):
                message = message.replace(quoted, shown(value))
    return message


class Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        # Windows redirects output in a code page such as cp1252. A name that it lacks must not cost the verdict.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        return getattr(importlib.import_module(f"bonaface.cli.{MODULES[cmd_name]}"), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["words"] = tuple(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return self._invoke(ctx)
        except click.ClickException as error:
            message = _without_secrets(error.format_message(), ctx.meta["words"])
            if message != error.format_message():
                raise Failure(message) from None
            raise

    def _invoke(self, ctx: click.Context) -> Any:
        # Left alone, Python and click would end each of these with status 1, which means "attack".
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit:
            raise
        except (BonafaceError, OSError) as error:
            raise Failure(printable(str(error))) from error
        except (KeyboardInterrupt, click.Abort) as error:
            raise Failure("interrupted") from error
        except Exception as error:
            raise Failure(printable(f"unexpected {type(error).__name__}: {error}")) from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bonaface")
def main() -> None:
    """Tell a live face from a print or a screen, and fit your camera from genuine captures alone."""
