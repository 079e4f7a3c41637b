"""Carrying settings into the log, and back out of it.

The body of `policy.loaded` takes the policy. The other settings that differ from their defaults go in its
`settings` slot, where secrets are masked and the text can be erased.
"""

import hmac
import json
import re
from importlib.metadata import version
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import inspect

from commands.config.checking import required_kind
from commands.config.settings import Settings
from eventstore.events.nodes import PolicyLoaded
from eventstore.events.policy import Policy
from eventstore.log import Log
from eventstore.masking import MASK, mask

SLOT = "settings"

# Any user or query in an address may be a secret, even one that `mask` would not recognise.
_ADDRESS = re.compile(r"(https?://)([^/?#]*@)?([^?#]*)([?#].*)?", re.DOTALL)


class Recorded(NamedTuple):
    """The settings that a `policy.loaded` holds. Erased ones are at their defaults."""

    settings: Settings
    loss: Literal["erased", "masked"] | None  # Why the shell and judge settings may not be as they were.


def to_record(settings: Settings, rules_digest: str, key: str) -> tuple[PolicyLoaded, dict[str, str]]:
    """The event and its slot. The fingerprint is keyed with `key`, so that it gives no secret away."""
    table = msgspec.to_builtins(settings)
    policy = msgspec.convert(table, Policy)
    table["technocore"]["subscriptions"] = ()  # A room's name can be a secret that no mask recognises.
    implied = _merged(msgspec.to_builtins(Settings()), msgspec.to_builtins(policy))
    rest = _differences(table, implied)
    fingerprint = hmac.digest(key.encode(), msgspec.json.encode(rest), "sha256")[:16].hex()
    loaded = PolicyLoaded(policy, version("wakeledger"), rules_digest, fingerprint)
    return loaded, {SLOT: json.dumps(_masked(rest), ensure_ascii=False)} if rest else {}


def recorded_settings(log: Log, position: int) -> Recorded:
    """Nothing is checked, so settings that were valid then are read even if they would be refused now."""
    # An event of version 1 has no slot: its body holds every setting.
    table, words = log.stored_body(position).fields["policy"], log.text(position).get(SLOT, "{}")
    loss: Literal["erased", "masked"] | None = "erased" if words is None else None
    try:
        table = _merged(table, json.loads(words or "{}"))
    except json.JSONDecodeError:  # Masking a secret can leave the text unparsable.
        loss = "masked"
    if MASK in json.dumps([table.get("shell"), table.get("judge")]):
        loss = "masked"
    return Recorded(_unchecked(table, inspect.type_info(Settings)), loss)


def _differences(value: Any, usual: Any) -> Any:
    if not (isinstance(value, dict) and isinstance(usual, dict)):
        return value
    return {
        name: _differences(each, usual.get(name)) for name, each in value.items() if each != usual.get(name)
    }


def _merged(usual: Any, differences: Any) -> Any:
    if not (isinstance(usual, dict) and isinstance(differences, dict)):
        return differences
    return usual | {name: _merged(usual.get(name), each) for name, each in differences.items()}


def _masked(value: Any) -> Any:
    """Each string is masked by itself, before JSON's escapes can hide a secret."""
    match value:
        case dict():
            return {name: _masked(each) for name, each in value.items()}
        case tuple():
            return [_masked(each) for each in value]
        case str() if address := _ADDRESS.fullmatch(value):
            scheme, user, place, query = address.groups("")
            return mask(scheme + (user and f"{MASK}@") + place + (query and f"?{MASK}"))
        case str():
            return mask(value)
    return value


def _unchecked(value: Any, declared: inspect.Type) -> Any:
    match required_kind(declared), value:
        case inspect.StructType(cls=cls, fields=fields), dict():
            known = (field for field in fields if field.encode_name in value)
            return cls(**{field.name: _unchecked(value[field.encode_name], field.type) for field in known})
        case inspect.DictType(value_type=inner), dict():
            return {name: _unchecked(each, inner) for name, each in value.items()}
        case inspect.VarTupleType(item_type=inner), list():
            return tuple(_unchecked(each, inner) for each in value)
    return value
