"""The `bonaface` command, and the one place where a fault becomes a line and an exit status."""

import importlib
from typing import Any

import click

from bonaface.cli.output import printable
from bonaface.errors import BonafaceError

# Each command is the function of its name in the module given here.
MODULES = {
    "demo": "demo",
    "enroll": "enrolment",
    "verify": "verification",
    "check": "verification",
    "subjects": "subjects",
    "calibrate": "tuning",
    "teach": "tuning",
    "serve": "serve",
    "score": "score",
    "evaluate": "evaluate",
    "metrics": "metrics",
    "spectral": "spectral",
    "models": "installation",
    "doctor": "installation",
}


class Failure(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        return getattr(importlib.import_module(f"bonaface.cli.{MODULES[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        # Left alone, Python and click would end each of these with status 1, which means "attack".
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit):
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
    """Tell a live face from a print, a screen or a mask, learning from genuine captures alone."""
