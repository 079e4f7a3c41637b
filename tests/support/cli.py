"""Runs the `wakeledger` command line inside the test's own process."""

import json

from click.testing import CliRunner

from commands.cli import main


def run(*arguments, exits=0, **options):
    """What `wakeledger ...` prints, on both streams."""
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == exits, result.output
    return result.output


def json_lines(*arguments, exits=0):
    return [json.loads(line) for line in run(*arguments, "--json", exits=exits).splitlines()]
