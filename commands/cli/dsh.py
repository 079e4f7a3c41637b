"""`dsh install` and `dsh uninstall`."""

import click

from commands.dsh import installer, profiles
from commands.home import Home


@click.group()
def dsh() -> None:
    """Install or remove the bridge in DeepSeek Harness."""


@dsh.command()
@click.option("--profile", "names", multiple=True)
def install(names: tuple[str, ...]) -> None:
    """Add the bridge to DSH."""
    for profile in [profiles.named_profile(name) for name in names]:
        installer.install(profile, Home.find().path)
