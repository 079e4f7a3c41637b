"""What the model is told about a call that the gate stops. The text never blames a user who was not there."""

import re

from eventstore.events.gate import GateDecided
from projections.language import _, spoken
from projections.views.phrases import excerpt, quoted

# One rule's part of a reason, as `rule_reason` words it in English.
_RULE_REASON = re.compile(
    r"Rule (?P<rule>\S+) stops “(?P<call>.*?)”(?: in (?P<script>\S+))?\. (?P<reason>.*?)"
    r"(?: Safer: (?P<safer>.*?))?(?= Rule \S+ stops “|\Z)"
)


def _objection(rule: str) -> str:
    """Why the authority or taint layer objects."""
    return {
        "paused": _("The user has paused unattended work, and this turn is unattended. Stop here."),
        "grant_revoked": _("The user has revoked the grant that this turn runs under. Stop here."),
        "grant_expired": _("The grant that this turn runs under has expired."),
        "limit_reached": _("This work has reached a limit, and is stopped until the user continues it."),
        "outside_branches": _(
            "This pushes or merges outside the branches of the grant, or does not say where. To push to one "
            "of them, name it in full: `git push origin BRANCH`."
        ),
        "grant_forgotten": _("The grant that this turn runs under ended long ago. Stop here."),
        "no_grant": _("No human opened this turn, and no grant covers it."),
        "outside_grant": _("This tool is outside the grant that this turn runs under."),
        "always_ask": _("This tool needs the user's approval each time."),
        "signing_while_led": _("Untrusted text opened this turn, so nothing may be signed in it."),
        "led_by_untrusted": _("Untrusted text opened this turn, so this tool needs the user's approval."),
        "outward_while_exposed": _(
            "This turn has read untrusted text, so sending anything out needs approval."
        ),
        "service_refused": _("The service refused the call, or failed on it."),
        "service_unreachable": _("The service could not be reached."),
    }.get(rule, rule)


def rule_reason(rule: str, reason: str, safer: str, call: str, script: str) -> str:
    """`call` is the part of the command that broke the rule, and `script` the file that it is in."""
    wording = _("Rule {rule} stops {call} in {script}.") if script else _("Rule {rule} stops {call}.")
    stops = wording.format(rule=rule, call=quoted(call, 200), script=excerpt(script, 200))
    advice = _("Safer: {safer}").format(safer=_(safer)) if safer else ""
    return f"{stops} {_(reason)} {advice}".rstrip()


def _translated(screened: str | None) -> str:
    """A reason is recorded in the service's language, and a browser may ask for another."""
    if spoken() == "en":
        return screened or ""
    return _RULE_REASON.sub(lambda found: rule_reason(**found.groupdict("")), screened or "")


def reasons_for(decided: GateDecided, screened: str | None) -> str:
    """`screened` is the event's `reason` slot."""
    own = decided.layer in ("authority", "taint", "outage")
    repeated = not own and all(each.verdict != decided.verdict for each in decided.screening.findings)
    parts = (
        _objection(decided.rule) if own else "",
        _objection(decided.also.rule) if decided.also else "",
        "" if decided.waived and own else _translated(screened),
        _("It has been tried again and again, so it is now for the user to decide.") if repeated else "",
    )
    return " ".join(filter(None, parts))


def denial(decided: GateDecided, reasons: str) -> str:
    opening = _("wakeledger did not run this call. {reasons}").format(reasons=reasons)
    if decided.approval is None:
        return f"{opening} {_('No approval can lift this.')}"
    pending = _(
        "Nobody has approved or refused it: it waits as {id}. The user can allow it once with "
        "`/wake approve {id}` or `wakeledger approve {id}`, and you will then be woken to repeat it."
    ).format(id=decided.approval)
    if decided.screening.findings and not (decided.waived and decided.layer != "judge"):
        limit = _("You may take the safer way if one is given, but no other way to the same end.")
    else:
        limit = _("Do not work around it.")
    return f"{opening} {pending} {limit}"


def refused_by_human() -> str:
    return _("The user was asked and declined this call. Do not work around it.")


def not_ruled_on() -> str:
    return _("wakeledger did not run this call, because its key belongs to a different call.")


def settled_meanwhile() -> str:
    return _(
        "Nothing was done: while the question was open, the request ran out or was settled elsewhere. "
        "Do not work around it."
    )
