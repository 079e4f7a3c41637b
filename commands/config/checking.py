"""Checking parsed TOML against the settings' structs, and saying what is wrong in the user's language.

The structs' annotations are the only schema, so a new setting gets its messages without any code here.
"""

import json
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import inspect

from projections.language import _

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")


class Mistake(ValueError):
    """The message begins with the key that is wrong, as in `wakes.per_day: ...`."""

    def __init__(self, key: str, *sentences: str) -> None:
        super().__init__(f"{key}: " + " ".join(filter(None, sentences)))


def backslash_advice() -> str:
    return _(
        "Between double quotes, a backslash starts an escape. "
        "Put a Windows path or a pattern in single quotes: 'C:\\tools'."
    )


def suggestion(given: str, known: Iterable[str]) -> str:
    """A question that names the known word nearest to `given`, or "" if none is near."""
    by_spelling = {word.lower(): word for word in known}
    given = given.strip().lower()
    near = get_close_matches(given, by_spelling, 1, 0.7) or [
        word for word in by_spelling if len(given) > 1 and (given in word or given.startswith(word))
    ]
    return _("Did you mean {word}?").format(word=by_spelling[near[0]]) if near else ""


def required_kind(kind: inspect.Type) -> inspect.Type:
    """The type without its annotations and its `| None`: TOML has no null."""
    while isinstance(kind, inspect.Metadata | inspect.UnionType):
        kind = kind.type if isinstance(kind, inspect.Metadata) else kind.types[0]
    return kind


class Checker:
    def __init__(self, settings: type[msgspec.Struct]) -> None:
        self._root = inspect.type_info(settings)

    def checked(self, table: dict[str, Any]) -> Any:
        """The settings that a parsed file holds. Raises the first `Mistake`."""
        return self._value("", table, self._root)

    def _value(self, key: str, value: Any, declared: inspect.Type) -> Any:
        match (kind := required_kind(declared)), value:
            case inspect.StructType(), dict():
                return self._table(key, value, kind)
            case inspect.DictType(value_type=inner), dict():
                return {
                    name: self._value(f"{key}.{name}", each, inner) for name, each in _given(value).items()
                }
            case inspect.VarTupleType(item_type=inner, min_length=least), list():
                if len(value) < (least or 0):
                    raise Mistake(key, _("This list must not be empty."))
                return tuple(self._value(f"{key}[{index}]", each, inner) for index, each in enumerate(value))
            case inspect.StructType(), _ if key.endswith("]"):
                message = _("This must be a list of tables. Begin each with [[{key}]].")
                raise Mistake(key, message.format(key=key.rpartition("[")[0]))
            case inspect.StructType() | inspect.DictType(), _:
                raise Mistake(key, _("This must be a table. Put its keys under [{key}].").format(key=key))
            case inspect.VarTupleType(item_type=inspect.StructType()), _:
                raise Mistake(
                    key, _("This must be a list of tables. Begin each with [[{key}]].").format(key=key)
                )
            case inspect.VarTupleType(), _:
                raise Mistake(key, _('This must be a list, such as ["one", "two"].'))
        return _single_value(key, value, declared)

    def _table(self, key: str, table: dict[str, Any], kind: Any) -> Any:
        fields = {field.encode_name: field for field in kind.fields}
        prefix = key and f"{key}."
        if unknown := next((name for name in table if name not in fields and table[name] != ""), None):
            raise Mistake(prefix + unknown, _("There is no such setting."), self._advice(unknown, fields))
        table = _given(table)
        if missing := next((name for name in fields if fields[name].required and name not in table), None):
            raise Mistake(prefix + missing, _("This setting is required."))
        made = kind.cls(
            **{
                fields[name].name: self._value(prefix + name, value, fields[name].type)
                for name, value in table.items()
            }
        )
        if check := getattr(made, "check", None):
            try:
                check()
            except ValueError as error:
                raise Mistake(key, str(error)) from None
        return made

    def _advice(self, unknown: str, siblings: Iterable[str]) -> str:
        """A key is often right, but stands under the wrong heading."""
        homes = [table for table, name in _keys(self._root) if name == unknown]
        if "" in homes:
            return _("It belongs at the top of the file, before any [table].")
        if homes:
            return _("It belongs under {tables}.").format(tables=" / ".join(f"[{home}]" for home in homes))
        allowed = _("The settings here are: {keys}.").format(keys=", ".join(siblings))
        return f"{suggestion(unknown, siblings)} {allowed}".strip()


def _given(table: dict[str, Any]) -> dict[str, Any]:
    """An empty string means the default."""
    return {name: value for name, value in table.items() if value != ""}


def _keys(kind: inspect.Type, table: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(kind := required_kind(kind), inspect.StructType):
        for field in kind.fields:
            yield table, field.encode_name
            yield from _keys(field.type, f"{table}.{field.encode_name}".lstrip("."))


def _single_value(key: str, value: Any, declared: inspect.Type) -> Any:
    if isinstance(declared, inspect.UnionType):
        declared = declared.types[0]
    notes = declared if isinstance(declared, inspect.Metadata) else inspect.Metadata(declared)
    kind = notes.type
    choices = kind.values if isinstance(kind, inspect.LiteralType) else (notes.extra or {}).get("choices")
    if choices:
        if value in choices:
            return value
        allowed = _("This must be one of: {values}.").format(values=_listed(choices))
        raise Mistake(key, allowed, suggestion(str(value), map(str, choices)))
    match kind:
        case inspect.IntType() | inspect.FloatType():
            return _number(key, value, kind)
        case inspect.StrType(pattern=pattern):
            return _text(key, value, pattern, (notes.extra_json_schema or {}).get("examples", ()))
        case inspect.BoolType():
            try:
                return msgspec.convert(value, bool, strict=False)
            except msgspec.ValidationError:
                raise Mistake(key, _("This must be true or false.")) from None
    raise TypeError(f"{key} is a {kind}, which no setting can be yet")


def _number(key: str, value: Any, kind: inspect.IntType | inspect.FloatType) -> float:
    whole = isinstance(kind, inspect.IntType)
    bounds = [
        (kind.gt, _("above {n}"), float.__gt__),
        (kind.ge, _("at least {n}"), float.__ge__),
        (kind.lt, _("below {n}"), float.__lt__),
        (kind.le, _("at most {n}"), float.__le__),
    ]
    try:
        number: float = msgspec.convert(value, int if whole else float, strict=False)
        if all(holds(float(number), float(bound)) for bound, _phrase, holds in bounds if bound is not None):
            return number
    except (msgspec.ValidationError, OverflowError):
        pass
    expected = _("This must be a whole number{bounds}.") if whole else _("This must be a number{bounds}.")
    phrases = (", " + phrase.format(n=bound) for bound, phrase, _holds in bounds if bound is not None)
    raise Mistake(key, expected.format(bounds="".join(phrases)))


def _text(key: str, value: Any, pattern: str | None, examples: Iterable[str]) -> str:
    """A mistake never repeats the text, which may be an address with a password in it."""
    if not isinstance(value, str):
        raise Mistake(key, _("This must be text, in quotes."))
    if pattern is None or re.search(pattern, value):
        return value
    if examples:
        raise Mistake(key, _("This must have the form of {examples}.").format(examples=_listed(examples)))
    if _CONTROL_CHARACTER.search(value):
        raise Mistake(key, _("This holds a tab, a line break or a like character."), backslash_advice())
    raise Mistake(key, _("This must match {pattern}.").format(pattern=pattern))


def _listed(values: Iterable[object]) -> str:
    return ", ".join(json.dumps(value, ensure_ascii=False) for value in values)
