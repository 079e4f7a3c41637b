"""Checking what a model or a human wrote against the struct that describes it."""

import re
from functools import cache
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from commands.config.settings import Settings
from commands.decide.base import Rejected
from projections.language import _

A = TypeVar("A", bound=Struct)
Schema = dict[str, Any]

# An upper bound this high only guards against abuse. It is checked all the same, and the error names it.
_FAR_BOUNDS = {"maximum": 1000, "exclusiveMaximum": 1000, "maxLength": 200, "maxItems": 32}
_GOES_WITHOUT_SAYING: tuple[tuple[str, object], ...] = (
    *(("default", ()), ("default", []), ("default", ""), ("default", False)),
    ("minLength", 1),
    ("required", []),
    ("additionalProperties", False),
)


def checked(raw: Any, kind: type[A]) -> A:
    """Convert arguments to a struct. "60" is accepted for 60, and null for a field that was left out."""
    if isinstance(raw, dict):
        raw = {name: value for name, value in raw.items() if value is not None}
    try:
        return msgspec.convert(raw, kind, strict=False)
    except msgspec.ValidationError as error:
        problem = field_first(error)
        fields = ", ".join(kind.__struct_encode_fields__) or _("none")
        raise Rejected(
            _("{problem}. The fields are: {fields}.").format(problem=problem, fields=fields)
        ) from None


def field_first(error: msgspec.ValidationError) -> str:
    """Reword msgspec's error so that the field comes first, as in our own messages."""
    return re.sub(r"(?s)(.*) - at `\$\.(.*)`", r"\2: \1", str(error))


def describe(kind: type[Struct], settings: Settings) -> tuple[str, Schema]:
    """A tool's docstring and its JSON Schema. Every model request pays for both, so nothing is said twice.

    The struct may have a method `configured(settings)`, which gives its fields' real defaults and minimums,
    and a class variable `explained_by`, another tool's struct whose descriptions it need not repeat.
    """
    description, schema = _plain_schema(kind)
    other = getattr(kind, "explained_by", None)
    explained = _plain_schema(other)[1]["properties"] if other else {}
    configured = kind.configured(settings) if hasattr(kind, "configured") else {}

    def field(name: str, own: Schema) -> Schema:
        repeats = own.get("description") == explained.get(name, {}).get("description")
        kept = {key: value for key, value in own.items() if not (repeats and key == "description")}
        return kept | dict(configured.get(name, {}))

    return description, schema | {
        "properties": {name: field(name, own) for name, own in schema["properties"].items()}
    }


@cache
def _plain_schema(kind: type[Struct]) -> tuple[str, Schema]:
    """A struct's docstring and its JSON Schema, in the plain form that every model provider takes."""
    (root,), definitions = msgspec.json.schema_components([kind], ref_template="{name}")

    def plain(schema: Schema) -> Schema:
        schema = dict(schema)
        if "$ref" in schema:
            schema = definitions[schema.pop("$ref")] | schema
        choices = [choice for choice in schema.pop("anyOf", ()) if choice != {"type": "null"}]
        if len(choices) == 1:
            return plain(choices[0] | schema)
        if choices:
            schema["anyOf"] = [plain(choice) for choice in choices]
        if "properties" in schema:
            schema["properties"] = {name: plain(field) for name, field in schema["properties"].items()}
        if "items" in schema:
            schema["items"] = plain(schema["items"])
        if "enum" in schema:
            schema.setdefault("type", "string")
        # Patterns are in Python's dialect, and are checked here anyway.
        return {
            key: value
            for key, value in schema.items()
            if key not in ("title", "pattern")
            and value is not None
            and (key, value) not in _GOES_WITHOUT_SAYING
            and not (key in _FAR_BOUNDS and value >= _FAR_BOUNDS[key])
        }

    schema = plain(root)
    return " ".join(schema.pop("description", "").split()), schema
