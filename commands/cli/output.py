"""The --json option and its output.

This module is separate from `log_options`, so that a verb which opens no log need not import the database
layer.
"""

import click
import msgspec

from projections.views.phrases import UNPRINTABLE

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def echo_json(value: object) -> None:
    """Print `value` as one line of JSON, escaping every control code that a terminal would obey."""
    click.echo(UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", msgspec.json.encode(value).decode()))
