"""Warning of terms that cannot work in a session's preset."""

from commands.runtime import Runtime
from eventstore.events.grants import Terms
from projections.language import _
from projections.queries.tools import CalledTool, expand


def preset_warnings(runtime: Runtime, session_id: str, terms: Terms) -> list[str]:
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
