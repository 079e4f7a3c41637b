"""Reading `config.toml`."""

import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tzlocal

from commands.arguments import field_first
from commands.decide.base import Rejected
from commands.decide.schedules import zone_named
from commands.gate.shell import check_policy
from eventstore.events.policy import Policy
from projections.language import _


class BadConfig(Rejected):
    pass


def read_policy(file: Path, *, required: bool = False) -> Policy:
    try:
        text = file.read_text(encoding="utf-8-sig") if required or file.exists() else ""
        table = _without_blanks(tomllib.loads(text))
        table.setdefault("time_zone", tzlocal.get_localzone_name() or "UTC")
        policy = msgspec.convert(table, Policy, strict=False)
        zone_named(policy.time_zone)
        check_policy(policy.shell)
    except UnicodeError:
        problem = _("it is not UTF-8. Save it as UTF-8")
    except msgspec.ValidationError as error:
        problem = _("{problem}. docs/configuration.md lists the settings and their ranges").format(
            problem=field_first(error)
        )
    except (OSError, ValueError, Rejected) as error:
        problem = str(error).rstrip(".")
    else:
        return policy
    raise BadConfig(f"{file}: {problem}.")


def _without_blanks(value: Any) -> Any:
    """An empty string means the default."""
    if isinstance(value, dict):
        return {key: _without_blanks(each) for key, each in value.items() if each != ""}
    return [_without_blanks(each) for each in value] if isinstance(value, list) else value
