"""The tools and actions that all basic watches share: setting a watch, and reading what it saw."""

from typing import Any

from commands.decide.base import Rejected, Said, Unknown
from commands.decide.triggers import Arm
from commands.decide.watches import AddWatch, add_watch, arm_watch
from commands.feature import Action, Done, Invocation, Result, Tool
from commands.runtime import Runtime
from commands.triggers.granted import armed_result, granted_text
from commands.triggers.kinds import SOURCES, advice
from commands.triggers.requests import NewWatch, WatchRead, WatchSet
from commands.triggers.source import Validated, WatchRequest
from commands.triggers.webhooks import secure
from eventstore.events.triggers import BasicWatch
from eventstore.events.watches import BasicWatchEvent
from eventstore.records import Record
from projections.folds.sessions import Session
from projections.language import _
from projections.queries.watches import watches_of
from projections.views.triggers.watches import content_page

_VALIDATORS = [source.validator for source in SOURCES if source.validator]


class WatchTools:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime

    def tools(self) -> list[Tool[Any]]:
        return [
            Tool("watch_set", WatchSet, self._set),
            Tool("watch_read", WatchRead, self._read, self._has_watches),
        ]

    def actions(self) -> list[Action[Any]]:
        return [Action("watch", NewWatch, self._add, private=("note", "secret"))]

    def _has_watches(self, session: Session) -> bool:
        state = self._runtime.state
        # A watch that fires once is gone by the time that its notice is read.
        told = (
            part.armed for each in state.notices.values() if each.session == session.id for part in each.parts
        )
        return bool(watches_of(state, session.id, BasicWatch)) or any(
            isinstance(each.spec, BasicWatch) for each in told
        )

    async def _set(self, call: Invocation, watch: WatchSet) -> Result:
        runtime = self._runtime
        trusted = call.session.authority.taint == "clean"
        spec, text = await self._validate(WatchRequest(watch, call.cwd, trusted))
        terms = watch.terms(runtime.settings, runtime.now())
        kinds = runtime.tool_profiles(call.session).kinds()
        plan = Arm(call.session.id, spec, text, terms, tools_named=True, untrusted=True, tool_kinds=kinds)
        return armed_result(runtime, await runtime.submit(arm_watch, plan, call.key), advice)

    async def _read(self, call: Invocation, request: WatchRead) -> Result:
        log = self._runtime.log
        record = log.get(request.event)
        if not (record and self._may_read(call.session.root, record)):
            raise Unknown(
                _("event: no watch of this session fired {n}. Use a number from a notice.").format(
                    n=request.event
                )
            )
        return Result(content_page(record.position, log.text(record.position).get("content"), request.offset))

    def _may_read(self, session: str, record: Record) -> bool:
        """A session may read its watches' events, including those from before a watch was moved to it."""
        if not isinstance(record.event, BasicWatchEvent):
            return False
        trigger = self._runtime.state.triggers.get(record.event.trigger)
        return session in (record.session, trigger and trigger.session)

    async def _add(self, said: Said, watch: NewWatch) -> Done:
        runtime = self._runtime
        session = await runtime.session(watch.session)
        for option, field in (("cwd", "command"), ("secret", "webhook")):
            if getattr(watch, option) and not getattr(watch, field):
                raise Rejected(_("{option}: it goes only with {field}.").format(option=option, field=field))
        cwd = watch.cwd or runtime.log.text(session.opened).get("cwd") if watch.command else None
        spec, text = await self._validate(WatchRequest(watch, cwd or "", trusted_note=True))
        add = AddWatch(said, watch.session, spec, text, watch.terms(runtime.settings, runtime.now()))
        armed = await runtime.submit(add_watch, add, said.key)
        if watch.secret:
            await secure(
                runtime,
                said._replace(message_id=f"{said.message_id}-secret", key=None),
                armed.trigger,
                watch.secret,
            )
        told = granted_text(runtime, armed.grant, armed.trigger, advice, for_human=True)
        return Done(told, [armed.trigger, armed.grant])

    async def _validate(self, request: WatchRequest) -> Validated:
        """Hand the request to the one kind that its fields choose."""
        watch = request.watch
        given = {name for each in _VALIDATORS for name in (each.field, *each.options) if getattr(watch, name)}
        # A model often spells out the schema's defaults, even those of another kind.
        defaults = WatchSet.configured(self._runtime.settings).items()
        given -= {name for name, schema in defaults if getattr(watch, name) == schema["default"]}
        for kind in _VALIDATORS:
            if kind.field in given and given <= {kind.field, *kind.options}:
                spec, text = await kind.validate(self._runtime, request)
                return Validated(spec, {"note": watch.note, **text} if watch.note else text)
        if len(chosen := given & {each.field for each in _VALIDATORS}) != 1:
            raise Rejected(_("Give one of path, command, url, pid, port and webhook."))
        [field] = chosen
        closest = min(
            (given - {field, *kind.options} for kind in reversed(_VALIDATORS) if kind.field == field), key=len
        )
        problem = _("{option}: it does not go with {fields}.")
        raise Rejected(problem.format(option=min(closest), fields=", ".join(sorted(given - closest))))
