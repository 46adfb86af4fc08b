"""The head of a request to an HTTP proxy."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

_FIRST_LINE = re.compile(r"(?P<method>[A-Z-]+) (?P<target>[!-~\x80-\xff]+) (?P<version>HTTP/1\.[01])")
_HOST = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*|[0-9a-f.]*:[0-9a-f:.]+")
_LONGEST_HOST = 253
_FOR_THE_PROXY = re.compile(r"(?:host|connection|keep-alive|proxy-[\w-]+)\s*:", re.IGNORECASE)


class ProxyRequest(NamedTuple):
    """Where a client wants to go."""

    host: str  # in lower case, without a final dot
    port: int
    spelling: str  # the host and port as the client wrote them
    head: bytes | None  # what to send there first; a tunnel has none


def parse_request(head: bytes) -> ProxyRequest:
    """Raises ValueError for anything but CONNECT and a request for an http:// address."""
    first, *headers = re.split(r"\r\n|[\r\n]", head.decode("latin-1").rstrip("\r\n"))
    line = _FIRST_LINE.fullmatch(first)
    if not line:
        raise ValueError("this is no HTTP request")
    is_tunnel = line["method"] == "CONNECT"
    url = urlsplit("http://" + line["target"] if is_tunnel else line["target"])
    host = (url.hostname or "").removesuffix(".")
    if url.scheme != "http" or len(host) > _LONGEST_HOST or not _HOST.fullmatch(host):
        raise ValueError("it takes only CONNECT and http:// addresses")
    spelling = url.netloc.rpartition("@")[2]
    if is_tunnel:
        return ProxyRequest(host, url.port or 443, spelling, None)
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [header for header in headers if not _FOR_THE_PROXY.match(header)]
    upgrades = any(header.lower().startswith("upgrade:") for header in kept)
    # A connection leads to one host, so the client must not use it again for another.
    connection = "Connection: upgrade, close" if upgrades else "Connection: close"
    lines = [f"{line['method']} {path} {line['version']}", f"Host: {spelling}", connection, *kept, "", ""]
    return ProxyRequest(host, url.port or 80, spelling, "\r\n".join(lines).encode("latin-1"))
