"""Which hosts and addresses the allow-lists let a command reach. Where there are several lists, all must agree."""

import ipaddress
from collections.abc import Sequence

from inspector.config.shell import AllowList
from inspector.timeline.connections import DENIED, LOCAL, NOT_ALLOWED
from inspector.tools.builtin.network.listener import ADDRESS

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_PROXY_VARIABLES = (
    *("HTTP_PROXY", "HTTPS_PROXY", "WS_PROXY", "WSS_PROXY", "FTP_PROXY", "ALL_PROXY"),
    *("NPM_CONFIG_PROXY", "NPM_CONFIG_HTTP_PROXY", "NPM_CONFIG_HTTPS_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY"),
    *("BUNDLE_HTTP_PROXY", "BUNDLE_HTTPS_PROXY", "PIP_PROXY"),
)
_BYPASS_VARIABLES = ("NO_PROXY", "NPM_CONFIG_NOPROXY", "YARN_NO_PROXY", "BUNDLE_NO_PROXY")

_Address = ipaddress.IPv4Address | ipaddress.IPv6Address


def judge_name(lists: Sequence[AllowList], host: str) -> str | None:
    """Why a host is blocked, if it is. This comes before any look-up, which would itself carry data out."""
    if any(one.denies(host) for one in lists):
        return DENIED
    if _is_local_name(host) and not _may_be_local(lists, host):
        return LOCAL
    return None if all(one.allows(host) for one in lists) else NOT_ALLOWED


def judge_addresses(lists: Sequence[AllowList], host: str, addresses: Sequence[str]) -> str | None:
    """Why an allowed host is blocked after all, given what it resolves to."""
    parsed = [_unwrapped(ipaddress.ip_address(address)) for address in addresses]
    if any(str(address) in one.denied for address in parsed for one in lists):
        return DENIED
    return LOCAL if any(map(_is_local, parsed)) and not _may_be_local(lists, host) else None


def proxy_variables(lists: Sequence[AllowList]) -> dict[str, str]:
    """Loopback stays the sandbox's own, for the servers that a command starts, unless a list names this machine's."""
    names_loopback = any(name in one.allowed + one.denied for name in _LOOPBACK for one in lists)
    variables = dict.fromkeys(_PROXY_VARIABLES, "http://{}:{}".format(*ADDRESS))
    variables |= dict.fromkeys(_BYPASS_VARIABLES, "" if names_loopback else ",".join(_LOOPBACK))
    variables |= {name.lower(): value for name, value in variables.items()}
    return variables | {"NODE_USE_ENV_PROXY": "1", "CODEX_NETWORK_PROXY_ACTIVE": "1"}


def _may_be_local(lists: Sequence[AllowList], host: str) -> bool:
    """A pattern is not enough, and nor is a name that only resolves to a local address."""
    is_local_name = _is_local_name(host)
    return all(one.allow_local or (is_local_name and host in one.allowed) for one in lists)


def _is_local_name(host: str) -> bool:
    try:
        return _is_local(_unwrapped(ipaddress.ip_address(host)))
    except ValueError:
        return host == "localhost"


def _is_local(address: _Address) -> bool:
    is_site_local = isinstance(address, ipaddress.IPv6Address) and address.is_site_local
    return not address.is_global or address.is_multicast or address.is_reserved or is_site_local


def _unwrapped(address: _Address) -> _Address:
    """The IPv4 address that an IPv6 one stands for."""
    if isinstance(address, ipaddress.IPv4Address):
        return address
    if address in _NAT64:
        return ipaddress.IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
