"""The settings of web search, and of the model provider that performs it."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from inspector.config.mcp.servers import ServerSettings, is_http_url
from inspector.config.table import Table

_OPENAI_URL = "https://api.openai.com/v1"
_DEFAULT_MODEL = "gpt-5.5"


@dataclass(frozen=True, slots=True)
class SearchSettings:
    provider: ServerSettings | None  # its url is that of the search endpoint; None if it offers no search
    model: str
    options: dict[str, Any]  # the request's `settings`


def read_search(root: Table, sandboxed: bool) -> SearchSettings | None:
    """None while search is switched off."""
    mode = root.choice("web_search", "disabled", "cached", "indexed", "live")
    if mode == "disabled" or not root.table("features").switch("standalone_web_search"):
        return None
    options = {**_options(root.table("tools")), "allowed_callers": ["direct"]}
    options["external_web_access"] = mode == "live" or not sandboxed
    return SearchSettings(_chosen_provider(root), root.text("model") or _DEFAULT_MODEL, options)


def read_provider(table: Table) -> ServerSettings:
    """A provider is reached, and holds credentials, as an HTTP server does."""
    base = table.text("base_url") or _OPENAI_URL
    if not is_http_url(base):
        raise table.error("base_url", "must be an http:// or https:// address")
    query = urlencode(table.text_pairs("query_params"))
    headers = table.text_pairs("http_headers")
    variable = table.text("env_key")
    if token := table.text("experimental_bearer_token"):
        headers += (("Authorization", f"Bearer {token}"),)
    elif not variable and (base == _OPENAI_URL or table.flag("requires_openai_auth")):
        variable = "OPENAI_API_KEY"
    return ServerSettings(
        name=table.path[-1],
        url=f"{base.rstrip('/')}/alpha/search{'?' if query else ''}{query}",
        bearer_token_env_var=variable,
        http_headers=headers,
        env_http_headers=table.text_pairs("env_http_headers"),
    )


def _chosen_provider(root: Table) -> ServerSettings | None:
    name = root.text("model_provider") or "openai"
    providers = root.table("model_providers")
    if name == "openai" and name not in providers.values:
        base = root.text("openai_base_url")
        if base and not is_http_url(base):
            raise root.error("openai_base_url", "must be an http:// or https:// address")
        return read_provider(Table({"base_url": base, "requires_openai_auth": True}, root.origin, (name,)))
    table = providers.table(name)
    searches = table.text("name") == "OpenAI" or table.flag("supports_standalone_web_search")
    return read_provider(table) if searches else None


def _options(tools: Table) -> dict[str, Any]:
    if isinstance(tools.values.get("web_search"), bool):  # an older form, which carries no options
        return {}
    table = tools.table("web_search")
    options: dict[str, Any] = {}
    if location := table.text_pairs("location"):
        options["user_location"] = {"type": "approximate", **dict(location)}
    if size := table.choice("context_size", "low", "medium", "high"):
        options["search_context_size"] = size
    if (domains := table.texts("allowed_domains")) is not None:
        options["filters"] = {"allowed_domains": list(domains)}
    return options
