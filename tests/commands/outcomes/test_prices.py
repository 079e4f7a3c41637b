"""What replies cost, and where that shows."""

import asyncio
import csv
import io
import json
import subprocess
import sys
from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers

from commands.hosts.claude.transcript import read_row
from commands.outcomes.price_list import listed_rates
from commands.outcomes.prices import ModelDay, PriceList, listed_cost
from eventstore.events.sessions import ModelReplied
from projections.queries.schedules import to_instant
from projections.views.outcomes.money import dollars
from tests.support.cli import json_lines, run
from tests.support.night import watch_ci
from tests.support.outcomes import PRICES, say


@pytest.mark.parametrize("provider", ["deepseek", "anthropic", "openai", "google"])
def test_a_cost_is_the_one_that_genai_prices_works_out(provider):
    compared = 0
    for model in next(each for each in providers if each.id == provider).models:
        for hour, fresh in [(2, 900), (5, 900), (17, 400_000)]:
            then = datetime(2026, 10, 5, hour, 40, tzinfo=UTC)
            reply, time = ModelReplied(0, fresh, 7000, 300, 50, provider, model.id), to_instant(then)
            if (cost := listed_cost(reply, listed_rates(ModelDay.of(reply, time)), time)) is None:
                continue
            usage = Usage(
                input_tokens=fresh + 7050, cache_read_tokens=7000, cache_write_tokens=50, output_tokens=300
            )
            theirs = calc_price(usage, model.id, provider_id=provider, genai_request_timestamp=then)
            assert cost == pytest.approx(float(theirs.total_price)), model.id
            compared += 1
    assert compared > 10


def test_what_claude_code_caches_for_an_hour_has_the_higher_price():
    usage = {
        "input_tokens": 3,
        "output_tokens": 100,
        "cache_creation_input_tokens": 30_000,
        "cache_creation": {"ephemeral_5m_input_tokens": 10_000, "ephemeral_1h_input_tokens": 20_000},
    }
    row = {"type": "assistant", "message": {"model": "claude-sonnet-4-5", "usage": usage}}
    _time, (reply,) = read_row(json.dumps(row).encode())
    time = to_instant(datetime(2026, 10, 5, tzinfo=UTC))

    cost = listed_cost(reply.usage, listed_rates(ModelDay.of(reply.usage, time)), time)

    assert cost == pytest.approx((3 * 3 + 100 * 15 + 10_000 * 3.75 + 20_000 * 6) / 1e6)


def test_the_service_gets_rates_without_importing_the_list():
    script = """if True:
        import asyncio, sys, commands.service.server
        from commands.outcomes.prices import ModelDay, PriceList
        assert asyncio.run(PriceList().rates(ModelDay("deepseek-official", "deepseek-flash", 20_800)))
        assert "genai_prices" not in sys.modules
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_list_that_cannot_be_read_is_reported_once_and_prices_nothing(monkeypatch, caplog, tmp_path):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "gone"))

    async def twice():
        prices = PriceList()
        return [await prices.rates(ModelDay("", "deepseek-flash", 20_800)) for _ in range(2)]

    assert asyncio.run(twice()) == [[], []]
    assert caplog.text.count("Could not read the price list") == 1


def test_the_users_own_price_wins_and_a_recorded_amount_never_changes(world):
    world.configure(
        '[prices."DeepSeek-*"]\ninput = 1\noutput = 2\n'
        '[prices."deepseek-v4.1"]\ninput = 10\noutput = 20\ncache_read = 1\ncache_write = 100\n'
    )
    usage = {"inputTokens": 1000, "cacheReadTokens": 2000, "cacheWriteTokens": 30, "outputTokens": 400}
    with watch_ci(world).woken(hours=1) as turn:
        for model in ("deepseek-flash", "deepseek-v4.1"):
            turn.session.report(
                "assistant/message", {"usage": usage, "message": {"source": {"model": model}}}
            )
    world.configure("")
    world.settle()

    assert [each.usd for each in world.events("model.replied")[1:]] == [0.00383, 0.023]
    total = json_lines("ledger")[0]["total"]
    assert (total["usd"], total["cache_write_tokens"]) == (0.02683, 60)


def test_the_ledger_shows_money_by_grant_session_and_day_and_never_0_for_unknown(world):
    world.configure(PRICES)
    priced, local = watch_ci(world, session="priced"), watch_ci(world, session="local")
    priced.on_wake, local.on_wake = say, lambda turn: None
    world.pass_time(hours=2, step=60)
    local.on_wake = lambda turn: say(turn, model="my-own-model")
    world.jump(days=1)

    (shown,) = json_lines("ledger")
    assert (
        [row["usd"] for row in shown["grants"]] == [row["usd"] for row in shown["sessions"]] == [0.06, None]
    )
    assert [(row["usd"], row["usd_known"]) for row in [*shown["days"], shown["total"]]] == [
        (0.04, 0.04),
        (None, 0.02),
        (None, 0.06),
    ]
    lines = {line.split()[0]: " ".join(line.split()) for line in run("ledger").splitlines() if line.strip()}
    assert lines["g1"].endswith("$0.060") and lines["local"].endswith("1,100 unknown")
    assert lines["Total"].endswith("$0.060 + unknown")
    rows = csv.DictReader(io.StringIO(run("ledger", "--csv")))
    assert [(row["kind"], row["usd"]) for row in rows] == [
        *[("grant", "0.060000"), ("grant", "unknown"), ("day", "0.040000"), ("day", "unknown")],
        *[("session", "0.060000"), ("session", "unknown"), ("total", "unknown")],
    ]


def test_a_confirmation_has_an_estimate_from_the_sessions_own_turns(world):
    world.configure(PRICES)
    world.settle()
    chat = world.session()
    for replies in (1, 3):
        with chat.human_says("hello") as turn:
            for _ in range(replies):
                say(turn)
    estimate = "Estimate: about $0.040 a wake, going by 2 turns of this session; $0.80 for 20 wakes."

    with chat.human_says("watch it") as turn:
        turn.call("grant_request", reason="watch", wakes=20, human="none")

    assert estimate in turn.question.detail
    assert estimate in chat.slash("/wake").text
    assert estimate in chat.slash("/wake grant wakes=20").text


def test_there_is_no_estimate_without_a_price(world):
    with world.session().human_says("watch it") as turn:
        turn.session.report("assistant/message", {"usage": {"inputTokens": 5}})
        turn.call("grant_request", reason="watch", human="none")

    assert "Cost: unknown" in turn.question.detail


@pytest.mark.parametrize(
    ("usd", "shown"), [(0, "$0.00"), (0.0000019, "$0.0000019"), (0.04321, "$0.043"), (1234.5, "$1,234.50")]
)
def test_a_small_amount_does_not_read_as_nothing(usd, shown):
    assert dollars(usd) == shown
