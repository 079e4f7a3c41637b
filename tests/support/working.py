"""An agent at work in a scenario: its model requests, its calls and their results."""

from datetime import timedelta

# With this in the config, each `reply` costs one dollar.
PRICED = "[prices.scripted]\ninput = 1000\noutput = 0"
LAST_STEP = "one last reply, and no tools"


def reply(turn):
    """The model answers one request."""
    message = {"source": {"provider": "test", "model": "scripted"}}
    turn.session.report("assistant/message", {"usage": {"inputTokens": 1000}, "message": message})


def run(turn, command, output="", *, tool="bash", seconds=0, **arguments):
    """Gate a call and report its end. Returns the gate's reply."""
    call_id = f"run-{next(turn.world.ids)}"
    answer = turn.call(tool, call_id=call_id, **({"command": command} if command else arguments))
    turn.world.clock.tick(timedelta(seconds=seconds))
    content = [{"type": "text", "text": output if answer.ok else answer.text}]
    message = {"source": {"callId": call_id}, "content": content, "isError": not answer.ok}
    turn.session.report("tool/result", {"message": message})
    return answer


def work(turn, action=None, most=100):
    """Play a model that calls a tool in every reply, until a step is refused. Counts its replies."""
    action = action or (lambda n: run(turn, f"echo {next(turn.world.ids)}"))
    for n in range(most):
        reply(turn)
        action(n)
        if not turn.step():
            turn.outcome = "blocked"
            return n + 1
    return most


def stops(world):
    """The limit of each stop that waits for the human."""
    return [each.limit for each in world.at().stops]
