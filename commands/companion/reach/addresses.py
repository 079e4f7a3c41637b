"""Decides which network addresses the page and browser tools may connect to."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from commands.companion.reach.calls import ReachError
from commands.config.companion import ReachSettings
from projections.language import _

NAT64 = ip_network("64:ff9b::/96")


def permitted(text: str, allow_networks: Iterable[str]) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        # An IPv6 address that carries an IPv4 one is judged by where it leads.
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    local = address.is_multicast or address.is_reserved or getattr(address, "is_site_local", False)
    return (address.is_global and not local) or any(address in ip_network(net) for net in allow_networks)


def resolve(host: str, settings: ReachSettings) -> list[str]:
    """The permitted IP addresses of a host name.

    Callers should connect to these addresses, since the name could resolve to a different one next time.
    """
    try:
        found = [str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError) as error:
        raise ReachError(_("Can't find {host}: {cause}").format(host=host, cause=error)) from error
    if allowed := [address for address in found if permitted(address, settings.allow_networks)]:
        return allowed
    message = _("Refused: {address} is not a public address. The user can list it in reach.allow_networks.")
    raise ReachError(message.format(address=found[0]))


def web_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL as error:
        raise ReachError(_("That is not a web address: {cause}").format(cause=error)) from error
    if url.scheme not in ("http", "https") or not url.host:
        raise ReachError(_("Only addresses that begin with http:// or https:// can be opened."))
    return url
