import asyncio
import os
import socket

import pytest
import typesafe_sdk

from commands.config.judge import JudgeSettings, Question
from commands.gate.judge.client import Client, NoAnswer, endpoint
from commands.proxies import route_to
from tests.support.judge import FAULTS, INPUT_TOKENS, KEY

STATE = {"command": "tidy"}


def ask(key=KEY, deadline_seconds=10, **settings):
    async def once():
        client = Client()
        try:
            return await client.ask(STATE, JudgeSettings(deadline_seconds=deadline_seconds, **settings), key)
        finally:
            await client.close()

    return asyncio.run(once())


def failure(**settings):
    with pytest.raises(NoAnswer) as raised:
        ask(**settings)
    return raised.value.kind


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_classified_and_never_retried(judge, fault):
    judge.fault, kind = fault, FAULTS[fault][1]
    assert failure(deadline_seconds=0.5 if kind == "timeout" else 10) == kind
    assert len(judge.requests) <= 1


def test_a_port_where_nothing_listens_is_a_network_fault():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        assert failure(base_url=f"http://127.0.0.1:{bound.getsockname()[1]}") == "network"


@pytest.mark.parametrize("address", ["127.0.0.1", "http://127.0.0.1:port", "http://[::1"])
def test_a_bad_address_in_the_environment_is_a_network_fault(monkeypatch, address):
    monkeypatch.setenv("TYPESAFE_BASE_URL", address)
    assert failure() == "network"


def test_the_proxy_variables_are_obeyed_and_a_bad_one_is_named(judge, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "localhost,fc00::/7,[::1],.inside.invalid")
    assert ask().probability == 0.01

    monkeypatch.setenv("HTTP_PROXY", "gopher://me:hunter2@127.0.0.1:9")
    assert route_to("http://judge.inside.invalid").variable is None
    with pytest.raises(NoAnswer, match="HTTP_PROXY is not the address") as raised:
        ask(base_url="http://judge.invalid")
    assert "hunter2" not in str(raised.value)
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HTTP_PROXY", f"127.0.0.1:{bound.getsockname()[1]}")
        with pytest.raises(NoAnswer, match=r"ConnectError.*through the proxy in HTTP_PROXY"):
            ask(base_url="http://judge.invalid")


@pytest.mark.parametrize("key", ["钥匙", "two\nlines"])
def test_a_key_that_a_header_cannot_carry_is_not_sent(judge, key):
    assert (failure(key=key), judge.requests) == ("auth", [])


def test_each_provider_has_its_own_address_and_key(monkeypatch):
    monkeypatch.delenv("TYPESAFE_BASE_URL", raising=False)
    assert endpoint(JudgeSettings()) == "https://api.typesafe.ai/v1/systemone"
    monkeypatch.setenv("TYPESAFE_BASE_URL", "http://127.0.0.1:9/")
    assert endpoint(JudgeSettings()) == "http://127.0.0.1:9/v1/systemone"
    routed = JudgeSettings(provider="openrouter")
    assert (endpoint(routed), routed.key_name) == (
        "https://openrouter.ai/api/v1/systemone",
        "OPENROUTER_API_KEY",
    )


def test_the_makers_sdk_sends_what_we_send_and_reads_the_fake_as_we_do(judge):
    judge.scores["tidy"] = 0.62
    ours = ask(question=Question("Is data lost?", "It is.", "It is not."))
    question = typesafe_sdk.Noul(
        instructions="Is data lost?", criteria={"true": "It is.", "false": "It is not."}
    )
    with typesafe_sdk.TypeSafeClient(retry=typesafe_sdk.RetryPolicy(max_retries=0)) as sdk:
        theirs = sdk.system_one(STATE, {"destroys_data": question})
        assert (
            ours == (theirs.answers["destroys_data"].noul, theirs.usage.input_tokens) == (0.62, INPUT_TOKENS)
        )
        assert judge.requests[0] == judge.requests[1]

        for judge.fault, error in {
            "401": typesafe_sdk.TypeSafeAuthenticationError,
            "429": typesafe_sdk.TypeSafeRateLimitError,
            "503": typesafe_sdk.TypeSafeInternalServerError,
        }.items():
            with pytest.raises(error, match=FAULTS[judge.fault][0].body["detail"]["message"]):
                sdk.system_one(STATE, {"destroys_data": question})
