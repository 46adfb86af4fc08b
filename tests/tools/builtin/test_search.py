import pytest

from tests.tools.search_server import SearchServer

QUERY = {"search_query": [{"q": "v8", "recency": 7, "colour": "red"}], "unknown": 1}


def provider(url, more=""):
    return f"""model_provider = "p"
        features.standalone_web_search = true
        model_providers.p = {{base_url = "{url}", env_key = "SEARCH_KEY", supports_standalone_web_search = true}}
        {more}"""


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("SEARCH_KEY", "the-key-itself")
    with SearchServer() as server:
        yield server


async def test_the_request(server, session):
    options = 'tools.web_search = {context_size = "low", allowed_domains = ["v8.dev"], location = {country = "KR"}}'
    await session.configure(provider(server.url, f'model = "m"\n{options}'))
    assert await session.result("web__run", QUERY) == "result for v8"
    ((path, headers, body),) = server.requests
    assert (path, headers["authorization"]) == ("/v1/alpha/search", "Bearer the-key-itself")
    assert body == {
        "id": "session",
        "model": "m",
        "input": [],
        "commands": {"search_query": [{"q": "v8", "recency": 7}]},
        "settings": {
            "allowed_callers": ["direct"],
            "external_web_access": False,
            "search_context_size": "low",
            "filters": {"allowed_domains": ["v8.dev"]},
            "user_location": {"type": "approximate", "country": "KR"},
        },
        "max_output_tokens": 10000,
    }
    assert session.questions == []
    assert "search_query" in await session.error("web__run", {"search_query": "v8"})


@pytest.mark.parametrize(
    ("answer", "text"),
    [
        ((401, "wrong key the-key-itself"), "HTTP 401: wrong key [masked]"),
        ((200, '{"results": []}'), "output"),
        ((200, '{"output": "you sent the-key-itself"}'), "you sent [masked]"),
    ],
)
async def test_failures_resolve_and_never_repeat_the_key(server, session, answer, text):
    await session.configure(provider(server.url))
    server.answer = answer
    assert text in await session.result("web__run", QUERY)


async def test_the_catalog_says_what_is_missing(server, session, monkeypatch):
    monkeypatch.delenv("SEARCH_KEY")
    for text, advice in (
        ("", "standalone_web_search = true"),
        (provider(server.url), "SEARCH_KEY"),
        (provider(server.url).replace(", supports_standalone_web_search = true", ""), "offers no search"),
    ):
        await session.configure(text)
        catalog = await session.tools.toolbox.catalog()
        assert "web__run" not in [tool.name for tool in catalog.tools]
        assert advice in next(tool.advice for tool in catalog.missing if tool.name == "web__run")
