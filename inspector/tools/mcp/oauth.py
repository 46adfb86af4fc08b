"""OAuth for HTTP servers, through the SDK. Only a sign-in opens the browser: a script's call never does."""

import re
import sqlite3
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import httpx2
from mcp.client import oauth

from inspector.config.settings import ServerSettings
from inspector.errors import InspectorError
from inspector.tools.http import failure_reason, transport_for

OpenUrl: TypeAlias = Callable[[str], Awaitable[object]]

_CLIENT_NAME = "Code Mode Inspector"
_USER = "local"
# Our own records in the SDK's store.
_CHALLENGE = "inspector_challenge"
_ISSUER = "inspector_issuer"


class Account:
    """The user's tokens for one server. They are kept under the inspector's home, which the sandbox hides."""

    def __init__(self, server: ServerSettings, home: Path) -> None:
        self._server = server
        self._url = server.url or ""
        self._folder = home / "oauth"
        self._store = oauth.FileOAuthStore(self._folder, encryption_key=None)

    @property
    def may_have_tokens(self) -> bool:
        return self._folder.exists()

    def prepare(self) -> None:
        """From now on, a server's refusal is remembered for the next sign-in."""
        with self._explained():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder.chmod(0o700)

    async def auth(self) -> oauth.UserAuth:
        with self._explained():
            return self._auth(await self._store.get(self._key(_ISSUER)))

    async def remember(self, challenge: oauth.Challenge) -> None:
        """It names the scopes that the server wants, which may be more than at the last sign-in."""
        with self._explained():
            await self._put(_CHALLENGE, challenge.model_dump_json())

    async def sign_in(self, open_url: OpenUrl | None = None) -> None:
        with self._explained():
            kept = await self._store.get(self._key(_CHALLENGE))
            challenge = oauth.Challenge.model_validate_json(kept) if kept else None
            # A client's secret goes only to the authorization server of its first sign-in.
            issuer = await self._store.get(self._key(_ISSUER))
            if self._server.oauth.client_id and not issuer:
                issuer = (await self._auth(None).discover()).authorization_server.issuer
            await oauth.authorize_in_browser(self._auth(issuer), challenge, open_url=open_url)
            await self._put(_ISSUER, issuer)
            await self._put(_CHALLENGE, None)

    async def sign_out(self) -> bool:
        """Whether there were tokens. They are revoked too, where the authorization server offers that."""
        if not self.may_have_tokens:
            return False
        with self._explained():
            auth = await self.auth()
            had_tokens = await auth.get_tokens() is not None
            await auth.delete_tokens()
            await self._put(_ISSUER, None)
            await self._put(_CHALLENGE, None)
        return had_tokens

    def _auth(self, issuer: str | None) -> oauth.UserAuth:
        own = self._server.oauth
        client = None
        if own.client_id and issuer:
            client = oauth.RegisteredClient(issuer=issuer, client_id=own.client_id, client_secret=own.client_secret)
        # A registered client has a fixed address. The SDK's default has a part that depends on the issuer.
        redirect_uri = own.callback_url
        if not redirect_uri and (own.client_id or own.client_metadata_url or own.callback_port):
            redirect_uri = f"http://127.0.0.1:{own.callback_port or 0}/callback"
        settings = oauth.ServerSettings(
            client=client,
            scopes=own.scopes,
            resource=own.resource,
            redirect_uri=redirect_uri,
            allow_fixed_redirect_uri=redirect_uri is not None,
        )
        app = oauth.OAuthApp(
            _CLIENT_NAME,
            store=self._store,
            client_metadata_url=own.client_metadata_url,
            server_settings={self._url: settings},
            http_client_factory=lambda: httpx2.AsyncClient(transport=transport_for(httpx2.URL(self._url))),
        )
        return app.auth(self._url, user_id=_USER)

    def _key(self, kind: str) -> oauth.StoreKey:
        return oauth.StoreKey(kind=kind, context=oauth.AuthContext(server_url=self._url, user_id=_USER))

    async def _put(self, kind: str, value: str | None) -> None:
        key = self._key(kind)
        await self._store.compare_and_set(key, await self._store.get(key), value, None)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except oauth.OAuthError as error:
            raise InspectorError(explain(error)) from None
        except (OSError, sqlite3.Error) as error:
            raise InspectorError(f"the tokens in {self._folder} cannot be used ({error}); delete that folder") from None
        except ValueError as error:
            raise InspectorError(f"its OAuth settings are wrong: {error}") from None


def explain(error: oauth.OAuthError) -> str:
    if isinstance(error, oauth.PreRegistrationRequiredError):
        return f"{error.issuer} lets no client register itself; register one there, and set oauth.client_id"
    if isinstance(error.__cause__, httpx2.RequestError):
        return f"{error}: {failure_reason(error.__cause__)}"
    return re.sub(r"set resource= in ServerSettings.*", "set oauth_resource", str(error))
