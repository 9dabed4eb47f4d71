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
matcher_option = click.option(
    "--matcher",
    envvar="BONAFACE_MATCHER",
    metavar="sface|MODULE:OBJECT",
    help="Recognise people, with SFace or your own Matcher. The store remembers it.  [default: $BONAFACE_MATCHER]",
)
learn_option = click.option(
    "--learn", is_flag=True, help="With a matcher, enrol each new light in which a person passes a challenge."
)
recipe_option = click.option("--recipe", metavar="FILE", help="A TOML recipe, in place of a preset.")
