"""Roles, Host and Origin, and how a browser signs in, on a real service."""

import re

import pytest

from commands.service.tickets import CODE_LIFE, MAX_CODES, TOKEN_LIFE, Codes, PanelTokens
from tests.support.deployment import Deployment
from tests.support.morning import client_of, url_of
from tests.support.service import Client, serving

READ, ACT, HOST = ("GET", "/v1/health"), ("POST", "/v1/actions/ack"), ("POST", "/host/goodbye")


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    deployment = Deployment(tmp_path_factory.mktemp("auth"))
    with serving(deployment):
        yield deployment


def send(deployment, role, method, path, body=None, **headers):
    body = body or ({"bridge": "b"} if "goodbye" in path else {})
    with client_of(deployment, role) as client:
        return client.request(method, url_of(deployment) + path, json=body, headers=headers)


def sign_in(deployment, printed):
    return send(deployment, None, "POST", "/panel/sign-in", {"code": re.search(r"#code=(\S+)", printed)[1]})


@pytest.mark.parametrize(
    ("role", "statuses"),
    [
        (None, [401, 401, 401]),
        ("viewer", [200, 403, 403]),
        ("operator", [200, 200, 403]),
        ("host", [403, 403, 200]),
    ],
)
def test_each_role_reaches_only_its_own_routes(deployment, role, statuses):
    assert [send(deployment, role, *request).status_code for request in (READ, ACT, HOST)] == statuses


def test_a_body_past_the_limit_is_refused_by_name(deployment):
    refused = send(deployment, "operator", *ACT, {"session": "x" * (1 << 20)})

    assert refused.status_code == 413
    assert refused.json() == {"error": "The body is over the limit of 1048576 bytes."}


def test_no_route_of_the_api_answers_without_a_token(deployment):
    paths = send(deployment, "viewer", "GET", "/v1/schema/openapi.json").json()["paths"]
    with client_of(deployment, None) as client:
        statuses = {path: client.request(*methods, path).status_code for path, methods in paths.items()}

    assert {path for path, status in statuses.items() if status != 401} == {"/healthz"}


@pytest.mark.parametrize("path", ["//host/goodbye", "/host//goodbye/", "/%68ost/goodbye"])
def test_another_spelling_of_a_path_needs_the_same_role(deployment, path):
    assert send(deployment, "operator", "POST", path).status_code == 403


@pytest.mark.parametrize("token", ["Bearer", "Bearer wrong", "Bearer 9999999999999999.00", b"Bearer \xff."])
def test_a_wrong_token_is_refused(deployment, token):
    assert send(deployment, None, *READ, Authorization=token).status_code == 401


@pytest.mark.parametrize(
    ("header", "value"),
    [
        ("Host", "rebound.example:{port}"),
        ("Host", "127.0.0.1"),
        ("Origin", "https://elsewhere.example"),
        ("Origin", "http://127.0.0.1:1"),
        ("Origin", "null"),
    ],
)
def test_a_wrong_host_or_origin_is_refused_even_with_a_token(deployment, header, value):
    headers = {header: value.format(port=url_of(deployment).rpartition(":")[2])}

    for request in (("GET", "/"), READ, ("POST", "/v1/actions/pause")):
        response = send(deployment, "operator", *request, **headers)
        assert (response.status_code, response.json()["error"].partition(":")[0]) == (403, header)
    assert deployment.events("wakes.paused") == []


def test_a_link_signs_in_once_with_no_cookie_and_its_token_reaches_only_the_api(deployment):
    link = deployment.run("panel", "--no-browser", typed="")
    signed_in = sign_in(deployment, link)
    token = f"Bearer {signed_in.json()['token']}"
    requests = [READ, ACT, HOST, ("POST", "/v1/actions/panel"), ("POST", "/control/stop")]

    statuses = [send(deployment, None, *request, Authorization=token).status_code for request in requests]

    assert statuses == [200, 200, 403, 403, 403]
    assert "set-cookie" not in signed_in.headers
    assert "used already" in sign_in(deployment, link).json()["error"]


def test_without_a_terminal_the_link_is_read_only(deployment):
    printed = deployment.run("panel", "--no-browser")
    token = f"Bearer {sign_in(deployment, printed).json()['token']}"

    assert "read-only" in printed
    assert [send(deployment, None, *each, Authorization=token).status_code for each in (READ, ACT)] == [
        200,
        403,
    ]


def test_the_slash_command_gives_a_full_link(deployment):
    bridge = Client(deployment).hello()
    bridge.attach("chat")

    reply = bridge.host("command", session="chat", command_id="c1", name="wake", input="panel")

    assert sign_in(deployment, reply["text"]).json()["role"] == "operator"


def test_codes_expire_and_only_so_many_wait():
    codes = Codes()
    oldest, late, *_, newest = (codes.issue("viewer", 0) for _ in range(MAX_CODES + 1))

    assert codes.redeem(oldest, 0) is None
    assert codes.redeem(late, CODE_LIFE) is None
    assert codes.redeem(newest, CODE_LIFE - 1) == "viewer"


def test_a_panel_token_ends_with_its_time_or_with_the_token_that_signed_it(home):
    token = PanelTokens(home).issue("operator", 0).encode()

    assert PanelTokens(home).role_of(token, TOKEN_LIFE - 1) == "operator"
    assert PanelTokens(home).role_of(token, TOKEN_LIFE) is None
    assert PanelTokens(home).role_of(b"9" + token, TOKEN_LIFE) is None
    (home.path / "tokens" / "operator").unlink()
    assert PanelTokens(home).role_of(token, 0) is None
