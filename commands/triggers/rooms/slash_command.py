"""`/technocore-watch`: the human's controls for rooms, inside a session."""

from collections.abc import Sequence
from typing import Any

from commands.arguments import checked
from commands.decide.base import Rejected, Said
from commands.feature import Action, SlashCommand
from commands.runtime import Runtime
from projections.folds.sessions import Session
from projections.language import _

# Each verb is the action `room_<verb>`. Bare words fill these fields in order.
_VERBS = {
    "add": ("room", "mode", "start"),
    "remove": ("room",),
    "mode": ("room", "mode"),
    "pause": ("room",),
    "resume": ("room",),
    "status": ("room",),
    "read": ("room", "max"),
}
_HINT = "add ROOM [wake|inject|status-only] [now|retained] [--reply] | " + "|".join(list(_VERBS)[1:])


def room_command(runtime: Runtime, actions: Sequence[Action[Any]]) -> SlashCommand:
    by_name = {action.name: action for action in actions}

    async def run(session: Session, said: Said, words: list[str]) -> str:
        if not runtime.settings.technocore.command:
            raise Rejected(_("This command is turned off by technocore.command in config.toml."))
        verb, *rest = words or ["status"]
        if verb not in _VERBS:
            raise Rejected(
                _("There is no `/technocore-watch {verb}`. Use: {usage}").format(verb=verb, usage=_HINT)
            )
        action = by_name[f"room_{verb}"]
        try:
            request = checked(_fields(verb, rest) | {"session": session.root}, action.request)
        except Rejected as error:
            raise Rejected(f"{error}\n/technocore-watch {_HINT}") from None
        return (await action.run(said, request)).text

    return SlashCommand("technocore-watch", _("Watch Technocore rooms from this session"), _HINT, run)


def _fields(verb: str, words: list[str]) -> dict[str, Any]:
    """Parse a verb's words. An option is `--name value`, `--name=value` or, as for /wake, `name=value`."""
    fields: dict[str, Any] = {}
    places, rest = iter(_VERBS[verb]), iter(words)
    for word in rest:
        name, equals, value = word.removeprefix("--").partition("=")
        if word == "--reply":
            fields["reply"] = True
        elif verb == "add" and "room" in fields and word in ("now", "retained", "--retained"):
            fields["start"] = name
        elif equals or word.startswith("--"):
            name = "start" if name == "from" else name.replace("-", "_")
            value = value if equals else next(rest, "")
            fields[name] = value.split(",") if name == "tools" else value
        elif place := next(places, None):
            fields[place] = word
        else:
            raise Rejected(
                _("`/technocore-watch {verb}` does not take {word!r}.").format(verb=verb, word=word)
            )
    return fields
