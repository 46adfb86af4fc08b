"""web__run, through the model provider's search endpoint. Importing this loads the HTTP client."""

import asyncio

import httpx2
import msgspec

from inspector.config.search import SearchSettings
from inspector.errors import InspectorError
from inspector.timeline.text import format_size, one_line
from inspector.timeline.truncation import DEFAULT_MAX_TOKENS
from inspector.tools.builtin.arguments import Search
from inspector.tools.credentials import CredentialMasker, configured_headers
from inspector.tools.http import failure_reason, transport_for

_SECONDS = 120
_LARGEST_BYTES = 32_000_000


class _Answer(msgspec.Struct):
    output: str


async def search(settings: SearchSettings, session: str, commands: Search) -> str:
    """As in Codex, a failure is a text like any other."""
    assert settings.provider, "the tool is offered only with a provider"
    request = {
        "id": session,
        "model": settings.model,
        "input": [],  # Codex sends the latest messages, and a script has none
        "commands": commands,
        "settings": settings.options,
        "max_output_tokens": DEFAULT_MAX_TOKENS,
    }
    masker = CredentialMasker.for_logs(settings.provider)
    try:
        headers = {"content-type": "application/json", **configured_headers(settings.provider)}
        async with asyncio.timeout(_SECONDS):
            status, body = await _post(httpx2.URL(settings.provider.url or ""), headers, msgspec.json.encode(request))
        if status < 300:
            return msgspec.json.decode(body, type=_Answer).output
        cause = f"the provider answered HTTP {status}: {one_line(masker.mask(body.decode(errors='replace')), 1000)}"
    except TimeoutError:
        cause = f"the provider did not answer within {_SECONDS} s"
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause = f"the provider's answer could not be read ({error})"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        cause = f"the provider could not be reached ({failure_reason(error)})"
    except InspectorError as error:
        cause = str(error)
    return masker.mask(f"The web search failed: {cause}")


async def _post(url: httpx2.URL, headers: dict[str, str], content: bytes) -> tuple[int, bytes]:
    # Making a client reads the system's certificates, which is too slow for the event loop.
    client = await asyncio.to_thread(lambda: httpx2.AsyncClient(timeout=None, transport=transport_for(url)))
    async with client, client.stream("POST", url, headers=headers, content=content) as response:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > _LARGEST_BYTES:
                raise InspectorError(f"the provider's answer is larger than {format_size(_LARGEST_BYTES)}")
        return response.status_code, bytes(body)
