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
preset_option = click.option(
    "--preset",
    metavar="NAME",
    help="default; no-classifiers, which has nothing trained on attacks; non-commercial, with a third classifier "
    "that you supply and whose training data forbid commercial use; or, for research, paper or paper-inception.",
)
recipe_option = click.option("--recipe", metavar="FILE", help="A TOML recipe, in place of a preset.")
