"""What a hook does when the service gave no answer: start it, or else decide alone.

A turn that a human opened goes on, with its calls checked offline. Everything else stops.
"""

import json
import os
import time
from pathlib import Path

import msgspec
from msgspec.structs import replace

from commands.config.reading import BadConfig, read_settings
from commands.gate.examination import examine, subject_of
from commands.gate.shell import Protected, Surroundings
from commands.gate.shell.survey import DiskSurvey
from commands.gate.teaching.team_rules import strict_team_rules
from commands.home import Home
from commands.hosts.hooks import backlog
from commands.hosts.hooks.dialect import Dialect
from commands.hosts.hooks.installation import WOKEN_VARIABLE, host_home, installation_of
from commands.hosts.hooks.link import Outage, Refusal, post_or_start
from commands.hosts.hooks.payloads import NO_DECISION, Delivery, Hook, Output, block_prompt, deny
from commands.hosts.hooks.tokens import lines_in
from commands.hosts.hooks.transcripts import find_opening
from commands.tool_profiles import ToolProfiles, ToolTable
from projections.language import _
from projections.views.gate.denials import rule_reason

# How long each event may wait for a service that is starting. The others are only kept for the record.
START_SECONDS = {"SessionStart": 10, "UserPromptSubmit": 10, "PreToolUse": 30, "Stop": 5}
ANSWER_SECONDS = 25
OPENING_SECONDS = 3
MAX_RESPONSE_CHARACTERS = 1 << 20


class Fallback:
    def __init__(self, home: Home, dialect: Dialect, tools: ToolTable, protected: Protected) -> None:
        self._home, self._dialect, self._tools, self._protected = home, dialect, tools, protected

    def answer(self, body: bytes, retry: bool) -> Output:
        delivery = _well_formed(body)
        event, installed = delivery.hook.hook_event_name, installation_of(self._home, self._dialect.kind)
        if event == "PermissionRequest":
            return NO_DECISION  # The dialog stays open, as it would without us.
        patience = START_SECONDS.get(event, 0) if installed and installed.autostart else 0
        try:
            if not retry:
                raise Outage(_("no answer in time"))
            output: Output = post_or_start(
                self._home, "hook", msgspec.json.encode(delivery), ANSWER_SECONDS, patience
            )
        except Outage as outage:
            return self._alone(delivery, outage)
        except Refusal as refusal:
            return self._refused(delivery, refusal)
        return output

    def _alone(self, delivery: Delivery, outage: Outage) -> Output:
        hook = delivery.hook
        if hook.hook_event_name == "PreToolUse":
            objection = self._objection(hook, outage)
            if not backlog.keep(self._home, replace(delivery, allowed=objection is None)):
                objection = objection or _(
                    "Not run: wakeledger has been away for so long that no more calls can be kept for its "
                    "record. The user should run `wakeledger serve`."
                )
            return deny(objection) if objection else NO_DECISION
        warning = _(
            "wakeledger is not answering. Your own turns go on, with shell commands checked offline; "
            "alarms, subagents and background work are stopped. Run `wakeledger doctor`."
        )
        if lines_in(self._dialect, hook.prompt):
            return block_prompt(warning)
        backlog.keep(self._home, delivery)
        return {"systemMessage": warning} if hook.hook_event_name == "UserPromptSubmit" else NO_DECISION

    def _refused(self, delivery: Delivery, refusal: Refusal) -> Output:
        if delivery.hook.hook_event_name != "PreToolUse":
            return {"systemMessage": f"wakeledger: {refusal}"}
        backlog.keep(self._home, replace(delivery, refused=True))
        text = _(
            "Not run: wakeledger could not check this call. The user did not refuse it. "
            "If it is too large, split it up; otherwise the user should run `wakeledger doctor`."
        )
        return deny(f"{text} ({refusal})")

    def _objection(self, hook: Hook, outage: Outage) -> str | None:
        unchecked = _(
            "Not run: wakeledger is not answering, so this call could not be checked. "
            "The user did not refuse it."
        )
        if hook.agent_id or not self._opened_by_human(hook):
            return f"{unchecked} ({outage})"
        try:
            settings = read_settings(self._home.config)
        except BadConfig as error:
            return f"{unchecked} ({error})"
        hook = self._dialect.spelled_out(hook, lambda: host_home(self._home, self._dialect))
        profile = ToolProfiles(self._tools, settings.tools).of(hook.tool_name)
        if (subject := subject_of(profile, hook.tool_input, hook.cwd)) is None:
            return None
        own = self._dialect.protected(host_home(self._home, self._dialect), Path(hook.cwd))
        here = Surroundings.here(self._home.path, self._protected | own)
        here = replace(here, folder=hook.cwd, survey=DiskSurvey(lenient=False))
        examined = examine(subject, here, settings, team=strict_team_rules(subject.directory, here))
        reasons = [
            rule_reason(each.rule, each.reason, each.safer, each.call, each.script)
            for each in examined.inspection.findings
        ]
        return (
            _("wakeledger did not run this call. {reasons}").format(reasons=reasons[0]) if reasons else None
        )

    def _opened_by_human(self, hook: Hook) -> bool:
        transcript, deadline = self._dialect.transcript_of(hook), time.monotonic() + OPENING_SECONDS
        while not (opening := find_opening(self._dialect, transcript, hook.turn)):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.05)
        # A host that we started to wake a session counts our line as its user's prompt.
        return opening.by in ("user", "client") and WOKEN_VARIABLE not in os.environ


def _well_formed(body: bytes) -> Delivery:
    """A host may cut a text in the middle of a character, and a tool's response may be of any size."""
    text = json.dumps(json.loads(body.decode(errors="replace")), ensure_ascii=False)
    delivery = msgspec.json.decode(text.encode(errors="replace"), type=Delivery)
    if len(text) > MAX_RESPONSE_CHARACTERS and delivery.hook.tool_response is not None:
        delivery.hook.tool_input = delivery.hook.tool_response = ""
    return delivery
