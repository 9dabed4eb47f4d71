"""Options that several commands share."""

import click

store_option = click.option(
    "--store",
    envvar="BONAFACE_STORE",
    metavar="FILE|URL",
    help="An SQLite file or a postgresql:// URL.  [default: $BONAFACE_STORE, or a file in your data folder]",
)
device_option = click.option(
    "--device", default="cpu", show_default=True, metavar="cpu|cuda", help="Where the networks run."
)
preset_option = click.option("--preset", metavar="NAME", help="default, paper or paper-inception.")
recipe_option = click.option("--recipe", metavar="FILE", help="A TOML recipe, in place of a preset.")
