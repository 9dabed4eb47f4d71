"""`bonaface recipe`."""

import click

from bonaface.cli.options import preset_option, store_option
from bonaface.cli.output import printable


@click.group()
def recipe() -> None:
    """Show or change what a store measures, and how it judges."""


@recipe.command()
@store_option
def show(store: str | None) -> None:
    """Print the store's recipe, as a file that `apply` takes."""
    from bonaface.recipes.files import to_toml
    from bonaface.store.database import Database
    from bonaface.visible.judging.site import Site

    click.echo(to_toml(Site(Database(store)).stored_recipe()), nl=False)


@recipe.command()
@click.argument("file", required=False)
@preset_option
@store_option
def apply(file: str | None, preset: str | None, store: str | None) -> None:
    """Give the store the recipe of a TOML FILE, or of a preset.

    A change of policy holds at once for everyone. A change of features names the people who must enrol again, and
    loses nobody: applying the earlier recipe brings their enrolments back.
    """
    from bonaface import Verifier

    with Verifier(store) as verifier:
        outdated = verifier.apply_recipe(file, preset=preset)
    if outdated:
        click.echo("The recipe is applied. These people lack some of its features, and must enrol again:")
        click.echo("\n".join(f"  {printable(name)}" for name in outdated))
    else:
        click.echo("The recipe is applied, and nobody need enrol again.")
