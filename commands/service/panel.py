"""The panel's page, and the one-time links that open it."""

import json

from litestar import post
from litestar.exceptions import NotAuthorizedException
from litestar.params import JSONBody
from msgspec import Struct

from commands.decide.base import Said
from commands.feature import Action, Done, Feature
from commands.grants.requests import SessionChoice
from commands.runtime import Runtime
from commands.service.tickets import Codes, PanelRole, PanelTokens
from projections.language import _
from projections.panel import Circumstances, page_routes


class PanelLink(SessionChoice):
    """Asks for a one-time link to the panel. The link is the only item in the answer's `ids`."""

    read_only: bool = False


class SignIn(Struct):
    code: str


class SignedIn(Struct):
    token: str
    role: PanelRole


def feature(runtime: Runtime) -> Feature:
    codes = Codes()

    async def link(said: Said, request: PanelLink) -> Done:
        service = json.loads(runtime.home.service_file.read_bytes())["url"]
        # The code goes after the #, a part of the URL that browsers send to no server.
        url = f"{service}/#code={codes.issue('viewer' if request.read_only else 'operator', runtime.now())}"
        return Done(
            _("Open the panel with this link. It works once, within ten minutes:\n{url}").format(url=url),
            [url],
        )

    @post("/panel/sign-in", status_code=200, include_in_schema=False)
    async def sign_in(data: JSONBody[SignIn]) -> SignedIn:
        if (role := codes.redeem(data.code, runtime.now())) is None:
            raise NotAuthorizedException(_("This link has been used already, or has expired."))
        return SignedIn(PanelTokens(runtime.home).issue(role, runtime.now()), role)

    def circumstances() -> Circumstances:
        simulated = any(each.host_version == "simulated" for each in runtime.state.bridges.values())
        return Circumstances(language_fixed=runtime.settings.language != "auto", demo=simulated)

    return Feature(actions=[Action("panel", PanelLink, link)], routes=[page_routes(circumstances), sign_in])
