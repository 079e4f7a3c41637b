"""Compaction of a Chinese conversation on the real DSH, whose own count is four characters to a token."""

import json
import re

from tests.support import model as scripted
from tests.support.dsh import Web

WINDOW, TURNS, CHARACTERS = 128_000, 14, 8000


def tokens(request):
    sent = json.dumps(request.body, ensure_ascii=False)
    wide = len(re.findall("[\u4e00-\u9fff]", sent))
    return wide + (len(sent) - wide) // 4


def test_chinese_is_compacted_in_time_and_far_enough_to_last(own, model, monkeypatch):
    def counted(*reply, frames=scripted._frames):
        (kind, start), *rest = frames(*reply)
        start["message"]["usage"]["input_tokens"] = tokens(model.requests[-1])
        return [(kind, start), *rest]

    monkeypatch.setattr(scripted, "_frames", counted)
    catalogue = {"maxTokens": 8000, "models": [{"id": "deepseek-flash", "contextWindow": WINDOW}]}
    with Web(own.root, model, env=own.env, patches=[{"id": "llm-deepseek", "config": catalogue}]) as host:
        chat = own.attach(host, "--companion").session(agentPreset="companion")
        turns = [chat.say(f"第{number}回" + "字" * CHARACTERS) for number in range(TURNS)]

    compacted = [number for number, turn in enumerate(turns) if turn.data("compaction/end")]
    assert {turn.ending for turn in turns} == {"completed"}
    assert max(map(tokens, model.requests)) < 0.6 * WINDOW
    # Each compaction costs a request, and the provider's whole cache.
    assert 1 <= len(compacted) <= 3
