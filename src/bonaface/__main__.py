"""The process behind `bonaface` and `python -m bonaface`."""

import os
import sys

from bonaface.cli.main import main

# These often judge one picture, so that starting and ending are most of their time. They leave nothing to clean up.
BRIEF = (["check"], ["verify"])


def run() -> None:
    if brief := sys.argv[1:2] in BRIEF:
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Its threads spin from the moment that it loads.
    try:
        main(prog_name="bonaface")
    except SystemExit as end:
        if brief and isinstance(end.code, int):
            os._exit(end.code)  # click has flushed all that it printed.
        raise


if __name__ == "__main__":
    run()
