"""What a scenario's model says, and how its calls and jobs end, as DSH reports these."""

PRICES = "[prices.m]\ninput = 10.0\noutput = 100.0\n"  # With these, each reply costs two cents.


def say(turn, text="", model="m"):
    message = {"source": {"model": model}, "content": [{"type": "text", "text": text}]}
    usage = {"inputTokens": 1000, "outputTokens": 100}
    turn.session.report("assistant/message", {"usage": usage, "message": message})


def use(turn, tool, /, output="", error=False, job=None, **arguments):
    """Make a call, and report its result: the gate's denial, or else `output`."""
    call_id = f"c{next(turn.world.ids)}"
    reply = turn.call(tool, call_id=call_id, **arguments)
    content = [{"type": "text", "text": output if reply.ok else reply.text}]
    message = {"source": {"callId": call_id}, "content": content, "isError": error or not reply.ok}
    turn.session.report("tool/result", {"message": message}, job=job)
    return reply


def shell(turn, command, output="", exits=0, **more):
    return use(turn, "bash", output + (f"\n[exit code: {exits}]" if exits else ""), command=command, **more)


def settle(session, job, exits=0, cause="producer"):
    settled = {"jobId": job, "status": "completed", "cause": cause, "detail": f"exit code: {exits}"}
    session.report("job/settled", settled)
