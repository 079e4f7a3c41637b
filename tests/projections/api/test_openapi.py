"""The API keeps what docs/openapi.json promises, and no request that the schema suggests breaks it.

To record additions, run `python -m tests.projections.api.test_openapi`.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi.checks import response_schema_conformance

from tests.support.deployment import Deployment
from tests.support.morning import client_of, url_of
from tests.support.service import serving

RECORDED = Path(__file__).parents[3] / "docs" / "openapi.json"


def promises(document):
    """Yield the path of every route, parameter, field, type and choice. The names of schemas may change."""

    def of_schema(place, schema):
        if "$ref" in schema:
            schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        yield place
        yield from (f"{place}: {each}" for each in [schema.get("type"), *schema.get("enum", ())] if each)
        for name, field in schema.get("properties", {}).items():
            yield from of_schema(f"{place}.{name}", field)
        for inner in [*schema.get("oneOf", ()), *filter(None, [schema.get("items")])]:
            yield from of_schema(place, inner)

    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", ()):
                yield from of_schema(f"{method} {path} {parameter['name']}", parameter["schema"])
            for part, body in {"request": operation.get("requestBody"), **operation["responses"]}.items():
                for content in (body or {}).get("content", {}).values():
                    yield from of_schema(f"{method} {path} {part}", content["schema"])


def test_no_recorded_route_or_field_has_disappeared(api):
    served = api.get("/v1/schema/openapi.json").json()

    assert set(promises(json.loads(RECORDED.read_bytes()))) - set(promises(served)) == set()


def test_no_pattern_has_an_anchor_that_only_python_knows(api):
    served = api.get("/v1/schema/openapi.json")

    assert served.json()["components"]["schemas"]["RoomAdd"]["properties"]["session"]["pattern"].endswith("$")
    assert r"\\Z" not in served.text


def test_the_loss_of_a_route_or_a_field_would_be_noticed():
    recorded, reduced = (json.loads(RECORDED.read_bytes()) for _ in range(2))
    del reduced["paths"]["/v1/taint"]
    del reduced["components"]["schemas"]["GrantStatus"]["properties"]["wakes_left"]

    lost = set(promises(recorded)) - set(promises(reduced))

    assert {"get /v1/taint 200", "get /v1/status 200.grants.wakes_left"} <= lost


def test_schemathesis_finds_no_server_error_and_no_answer_off_the_schema(api, deployment, tmp_path):
    schema = schemathesis.openapi.from_dict(api.get("/v1/schema/openapi.json").json())
    operations = [each.ok() for each in schema.get_all_operations()]
    headers = {"Authorization": api.headers["Authorization"]}
    checks = [schemathesis.checks.not_a_server_error, response_schema_conformance]

    def fuzz(operation):
        @settings(
            max_examples=8,
            deadline=None,
            derandomize=True,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]))
        def check(case):
            if isinstance(case.body, dict) and isinstance(case.body.get("path"), str):
                case.body["path"] = str(tmp_path)  # A watch must not wander over the machine.
            if isinstance(case.body, dict) and "/notify_" in operation.path:  # Nor a message leave it.
                case.body |= {name: "http://127.0.0.1:9" for name in ("url", "server") if name in case.body}
            case.call_and_validate(base_url=url_of(deployment), headers=headers, checks=checks)

        check()

    assert len(operations) > 30
    for operation in operations:
        if operation.path != "/v1/stream":  # The stream never ends.
            fuzz(operation)


def _lines(value):
    """JSON with a line for each route and schema."""
    parts = (
        f'"{key}": {_lines(each) if key in ("paths", "components", "schemas") else json.dumps(each)}'
        for key, each in value.items()
    )
    return "{\n" + ",\n".join(parts) + "\n}"


if __name__ == "__main__":
    with TemporaryDirectory() as root, serving(new := Deployment(Path(root))), client_of(new) as client:
        RECORDED.write_text(_lines(client.get("/v1/schema/openapi.json").json()) + "\n", encoding="utf-8")
