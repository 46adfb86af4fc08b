import pytest

from inspector.config.settings import ServerSettings
from inspector.tools.credentials import CredentialMasker


@pytest.mark.parametrize(
    ("settings", "text", "masked"),
    [
        ({"env": (("ANY", "long value"), ("DB_PASS", "abcd"))}, "long%20value abcd", "[masked] [masked]"),
        ({"env": (("DEBUG", "1"), ("USE_AUTH", "no"), ("DATA_DIR", "/srv/data"))}, "1 no /srv/data", "1 no /srv/data"),
        ({"env": (("DATABASE", "pg://app:p%40ss@db.test/"),)}, "app p@ss", "app [masked]"),
        ({"env_vars": ("SOME_TOKEN",)}, "got inherited", "got [masked]"),
        ({"bearer_token_env_var": "SOME_TOKEN"}, "got inherited", "got [masked]"),
        ({"env_http_headers": (("X-Id", "SOME_TOKEN"),)}, "got inherited", "got [masked]"),
        ({"http_headers": (("Authorization", "Bearer abc123"),)}, "abc123 expired", "[masked] expired"),
        ({"url": "https://me:pass@example.com/"}, "pass, Basic bWU6cGFzcw==", "[masked], Basic [masked]"),
        ({"url": "https://example.com/?v=2&key=abcd"}, "?v=2&key=abcd", "?v=2&key=[masked]"),
        ({"args": ("serve", "--token", "abcd", "--api-key=efgh")}, "serve abcd efgh", "serve [masked] [masked]"),
    ],
)
def test_masking(settings, text, masked, monkeypatch):
    monkeypatch.setenv("SOME_TOKEN", "inherited")
    assert CredentialMasker.for_logs(ServerSettings("any", **settings)).mask(text) == masked
