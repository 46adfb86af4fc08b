"""What our HTTP clients share."""

import ipaddress
import logging
import os

import httpx2

# It logs URLs with their credentials.
logging.getLogger("httpx2").addHandler(logging.NullHandler())
logging.getLogger("httpx2").propagate = False


def transport_for(url: httpx2.URL) -> httpx2.AsyncHTTPTransport | None:
    """A client that is given a transport uses no proxy."""
    return httpx2.AsyncHTTPTransport() if _is_loopback(url.host) else None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def failure_reason(error: Exception) -> str:
    """An inner error says "Connection refused" where the outer one says that all attempts failed."""
    inner: BaseException | None = error
    while inner is not None:
        if isinstance(inner, ConnectionError) and inner.errno:
            return os.strerror(inner.errno)
        inner = inner.exceptions[0] if isinstance(inner, BaseExceptionGroup) else inner.__cause__ or inner.__context__
    return str(error) or type(error).__name__
