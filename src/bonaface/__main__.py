"""`python -m bonaface`."""

from bonaface.cli.main import main

main(prog_name="bonaface")
