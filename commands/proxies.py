"""The proxy that the environment names for an address.

httpx reads the same variables itself, but one entry that it cannot parse, such as `fc00::/7` in NO_PROXY,
makes every request fail, with an error that does not name the variable.
"""

import os
import ssl
from functools import lru_cache
from typing import NamedTuple
from urllib.request import getproxies, proxy_bypass

import httpx

from projections.language import _

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Route(NamedTuple):
    transport: httpx.AsyncHTTPTransport  # A client that is given a transport ignores the variables.
    variable: str | None  # The variable that named the proxy, if there is one.


def route_to(url: str, limits: httpx.Limits | None = None) -> Route:
    """Raises ValueError if the proxy cannot be used. Its address may hold a password, so it is not shown."""
    target, proxies = httpx.URL(url), getproxies()
    scheme = next((each for each in (target.scheme, "all") if each in proxies), None)
    limits = limits or httpx.Limits(max_connections=100)
    trusted = _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    if scheme is None or target.host in _LOOPBACK or _bypassed(target):
        return Route(httpx.AsyncHTTPTransport(trusted, limits=limits), None)
    proxy, variable = proxies[scheme], f"{scheme.upper()}_PROXY"
    try:
        address = proxy if "://" in proxy else f"http://{proxy}"
        return Route(httpx.AsyncHTTPTransport(trusted, proxy=address, limits=limits), variable)
    except (httpx.InvalidURL, ValueError):
        problem = _("{variable} is not the address of an http, https or socks5 proxy")
        raise ValueError(problem.format(variable=variable)) from None


@lru_cache(maxsize=1)
def _certificates(*variables: str | None) -> ssl.SSLContext:
    """Each copy takes a megabyte, so routes share one for as long as the variables that name it hold."""
    return httpx.create_ssl_context()


def _bypassed(target: httpx.URL) -> bool:
    return bool(proxy_bypass(target.netloc.decode()) or proxy_bypass(target.host))
