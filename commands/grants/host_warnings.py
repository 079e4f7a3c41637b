"""Warning, when a grant is made, of what its session's host or preset cannot do."""

from commands.runtime import Runtime
from eventstore.events.grants import Terms
from projections.language import _
from projections.queries.tools import CalledTool, expand
from projections.views.hosts import HOOK_HOSTS, host_name


def host_warnings(runtime: Runtime, session_id: str, terms: Terms) -> list[str]:
    session = runtime.state.sessions[session_id]
    warnings, can = _preset_warnings(runtime, session_id, terms), runtime.state.capabilities.get(session.host)
    if can and not can.ends_turns:
        wording = _(
            "wakeledger cannot always end a turn in {host}. After a limit or a pause every tool call is "
            "denied, but a running command finishes, and the model may go on costing money until it stops "
            "by itself."
        )
        warnings.append(wording.format(host=host_name(session.host_kind)))
    if session.host_kind == "codex" and CalledTool("Bash", "shell").among(
        expand(terms.tools, runtime.settings)
    ):
        warnings.append(
            _(
                "The gate cannot see what Codex types into a program that is already running. To rule that "
                "out, run `codex features disable unified_exec_tty` and restart Codex."
            )
        )
    return warnings


def waking_warnings(runtime: Runtime, session_id: str) -> list[str]:
    """For the human. What a model must pass on is in a trigger's caveats."""
    session = runtime.state.sessions[session_id]
    can = runtime.state.capabilities.get(session.host)
    if can and not can.wakes_open:
        return [_("This session cannot be woken where it runs now. Open it in a host that can be.")]
    if can and not can.wakes_closed:
        return [_("This session can be woken only while it is open.")]
    if session.host_kind in HOOK_HOSTS:
        wording = _(
            "If this session is closed, wakeledger starts {host} without the options that you gave it. A "
            "woken turn can then do only what {host}'s own settings allow without asking."
        )
        return [wording.format(host=host_name(session.host_kind))]
    return []


def _preset_warnings(runtime: Runtime, session_id: str, terms: Terms) -> list[str]:
    """Some presets have a single tool through which the model calls all others. The terms must allow it."""
    session = runtime.state.sessions[session_id]
    wording = _(
        "In the {preset} preset every tool is called through {tool}, which these terms do not allow. A woken "
        "turn can reply, but each call will wait for approval. Granting {tool} lets it run any code."
    )
    granted = [expand(names, runtime.settings) for names in (terms.tools, terms.led_tools) if names]
    return [
        wording.format(preset=session.preset, tool=name)
        for name, profile in runtime.tool_profiles(session).host.items()
        if session.preset in profile.only_tool_in
        and not all(CalledTool(name, profile.kind).among(patterns) for patterns in granted)
    ]
