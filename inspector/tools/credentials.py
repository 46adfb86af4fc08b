"""The credentials that a server is given, and how to keep them from scripts and out of what we record."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote, unquote, urlsplit

from inspector.config.settings import ServerSettings, Settings
from inspector.errors import InspectorError
from inspector.timeline.text import JsonText, dump_json

MASK = "[masked]"

_SECRET_NAME = re.compile(r"key|token|secret|pass|pwd|auth(?!or(?!iz))|credential|cookie", re.IGNORECASE)
_FOLDER_NAME = re.compile(r"(PATH|HOME|DIR)$")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://\S+", re.IGNORECASE)
_LIKE_A_TOKEN = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w+=]{20,}|\w+[-_](?=.*\d)[\w-]*[A-Za-z0-9]{16,}[\w-]*", re.ASCII)
_JSON_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_OPENAI_VARIABLES = ("OPENAI_API_KEY", "CODEX_API_KEY")
# Shorter values, such as "1" or "debug", would be masked in every other line.
_SHORTEST, _SHORTEST_UNDER_SECRET_NAME = 8, 4


def configured_environment(server: ServerSettings) -> dict[str, str]:
    return {name: os.environ[name] for name in server.env_vars if name in os.environ} | dict(server.env)


def configured_headers(server: ServerSettings) -> dict[str, str]:
    headers = _headers(server)
    if (variable := server.bearer_token_env_var) and not os.environ.get(variable, "").strip():
        # A token pasted in place of the variable's name must not be repeated.
        named = f" {variable}" if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) else ""
        raise InspectorError(f"the environment variable{named} that bearer_token_env_var names is not set")
    return check_headers(headers)


def check_headers(headers: dict[str, str]) -> dict[str, str]:
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InspectorError("the name of an HTTP header has a character that is not allowed")
        if not (value.isascii() and value.isprintable()):
            raise InspectorError(f"the value of the HTTP header {name} must be one line of ASCII")
    return headers


def secret_variables(settings: Settings) -> set[str]:
    """The names of our own variables that hold credentials for the configuration."""
    names = set(_OPENAI_VARIABLES)
    for server in (*settings.servers, *settings.unused):
        names.update(server.env_vars, dict(server.env_http_headers).values(), [server.bearer_token_env_var or ""])
        names.update(server.http_headers_helper_env_vars)
    return names


class CredentialMasker:
    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = set(secrets)
        self._compile()

    def add_headers(self, headers: dict[str, str]) -> None:
        """Also masks the credentials among these, from now on."""
        secrets = {secret for name, value in headers.items() for secret in _sure_secrets(name, value)}
        if not secrets <= self._secrets:
            self._secrets |= secrets
            self._compile()

    def _compile(self) -> None:
        spellings = {
            spelling
            for secret in self._secrets
            for spelling in (secret, quote(secret, "", errors="ignore"), dump_json(secret)[1:-1])
        }
        self._spellings = sorted(spellings, key=len, reverse=True)
        self.longest = max(map(len, spellings), default=0)
        self._pattern = re.compile("|".join(map(re.escape, self._spellings)) or "(?!)")

    @classmethod
    def for_logs(cls, server: ServerSettings) -> "CredentialMasker":
        """Masks whatever the server was given that could be a secret."""
        return cls(_secrets(server))

    @classmethod
    def for_results(cls, settings: Settings) -> "CredentialMasker":
        """Masks only what is surely a secret, since a script computes with these texts."""
        values = [pair for server in (*settings.servers, *settings.unused) for pair in _named_values(server)]
        values += [(name, os.environ.get(name, "")) for name in _OPENAI_VARIABLES]
        return cls(secret for name, value in values for secret in _sure_secrets(name, value))

    def finds(self, text: str) -> bool:
        return any(spelling in text for spelling in self._spellings)

    def mask(self, text: str) -> str:
        return self._pattern.sub(MASK, text) if self.finds(text) else text

    def mask_json(self, text: JsonText) -> JsonText:
        if not any(dump_json(spelling)[1:-1] in text for spelling in self._spellings):
            return text
        return _JSON_STRING.sub(lambda string: dump_json(self.mask(json.loads(string[0]))), text)

    def masked_tail(self, text: str, length: int) -> str:
        """The end of a text, never cut inside a secret, whose second half would no longer be recognised."""
        cut = max(0, len(text) - length)
        start = next((match.start() for match in self._pattern.finditer(text) if match.end() > cut), cut)
        return self.mask(text[min(start, cut) :])


def _headers(server: ServerSettings) -> dict[str, str]:
    headers = {name.lower(): value.strip() for name, value in server.http_headers}
    for name, variable in server.env_http_headers:
        if value := os.environ.get(variable, "").strip():
            headers[name.lower()] = value
    if token := os.environ.get(server.bearer_token_env_var or "", "").strip():
        headers["authorization"] = f"Bearer {token}"
    return headers


def _secrets(server: ServerSettings) -> Iterator[str]:
    for name, value in _named_values(server):
        if _SECRET_NAME.search(name):
            # Also the token alone from "Bearer <token>", and each line of a key.
            parts = [value, *value.split()[-1:], *value.splitlines()]
            yield from (part for part in parts if len(part) >= _SHORTEST_UNDER_SECRET_NAME)
        elif len(value) >= _SHORTEST and not _FOLDER_NAME.search(name):
            yield value


def _sure_secrets(name: str, value: str) -> Iterator[str]:
    if _FOLDER_NAME.search(name) or _URL.fullmatch(value) or value.startswith(("/", "~/", "./")):
        return
    if _SECRET_NAME.search(name):
        parts = [value, *value.split()[-1:], *value.splitlines()]
        yield from (part for part in parts if len(part) >= _SHORTEST)
    elif _LIKE_A_TOKEN.fullmatch(value):
        yield value


def _named_values(server: ServerSettings) -> Iterator[tuple[str, str]]:
    environment = configured_environment(server)
    yield from environment.items()
    yield from _headers(server).items()
    yield "client_secret", server.oauth.client_secret or ""
    yield from ((name, os.environ.get(name, "")) for name in server.http_headers_helper_env_vars)
    yield from (("token", os.environ.get(variable, "").strip()) for _, variable in server.env_http_headers)
    for previous, argument in zip(("", *server.args), server.args, strict=False):
        if previous.startswith("-") and "=" not in previous and _SECRET_NAME.search(previous):
            yield previous, argument
        assignment = re.fullmatch(r"([\w-]+)(?:=|: )(.+)", argument)  # --token=…, or a header for a proxy
        if assignment and _SECRET_NAME.search(assignment[1]):
            yield assignment[1], assignment[2]
    for text in (server.url or "", *server.args, *environment.values()):
        for url in _URL.findall(text):
            yield from _url_values(url)


def _url_values(url: str) -> Iterator[tuple[str, str]]:
    try:
        parts = urlsplit(url)
    except ValueError:
        return
    user = parts.username or ""
    password = parts.password or ""
    values = [("user" if password else "token", user), ("password", password)]
    values += [(name, value or name) for name, _, value in (pair.partition("=") for pair in parts.query.split("&"))]
    for name, value in values:
        yield from ((name, value), (name, unquote(value)))
    if user or password:
        yield "authorization", base64.b64encode(os.fsencode(f"{unquote(user)}:{unquote(password)}")).decode()
