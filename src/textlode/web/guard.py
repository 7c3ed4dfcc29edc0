"""What every request passes first: who may ask, from where, and how much."""

import hmac
import ipaddress
import json
import re
from dataclasses import dataclass
from urllib.parse import parse_qs

from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from textlode.core.errors import InputError

MAX_BODY = 32 << 20
MAX_ADDRESS = 32 << 10
SHORTEST_TOKEN = 16

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    b"content-security-policy": POLICY.encode(),
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"same-origin",
    b"cross-origin-resource-policy": b"same-origin",
    b"cache-control": b"no-store",
}
_HOST = re.compile(r"(?:\[(?P<six>[^\]]+)\]|(?P<name>[^:\[\]]+))(?::(?P<port>\d+))?")
_TOO_LARGE = f"A request holds up to {MAX_BODY >> 20} MB. Send the documents in several."


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    """The address that the server listens on, and the token that requests must carry. Only loopback needs none."""

    host: str = "127.0.0.1"
    token: str | None = None

    def __post_init__(self) -> None:
        if self.token is None and not is_loopback(self.host):
            raise InputError(f"Other machines can reach {self.host}, so the workbench needs a token there.")
        if self.token is not None and not re.fullmatch(rf"[A-Za-z0-9._~-]{{{SHORTEST_TOKEN},}}", self.token):
            raise InputError(f"A token has {SHORTEST_TOKEN} or more letters, digits, or any of . _ ~ -")

    def accepts(self, token: str) -> bool:
        return self.token is not None and hmac.compare_digest(token.encode(errors="replace"), self.token.encode())


def refusal(status: int, message: str) -> Response:
    return Response(json.dumps({"detail": message}), status, media_type="application/json")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_BODY:
                raise HTTPException(413, _TOO_LARGE)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        await (self._intercept(scope) or self.app)(scope, receive_within_limit, send_with_headers)

    def _intercept(self, scope: Scope) -> Response | None:
        """The answer to a request that must not reach the application."""
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        host = _HOST.fullmatch(headers.get("host", ""))
        # A site can point its own name at this machine, and would then be its own origin. It cannot know a token.
        if not host or (self.access.token is None and not is_loopback(host["six"] or host["name"])):
            return refusal(403, "Open the workbench at localhost or 127.0.0.1. Any other name needs a token.")
        opens_page = scope["path"] == "/" and scope["method"] == "GET"
        foreign = "origin" in headers and headers["origin"].partition("://")[2] != host[0]
        if foreign or (headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not opens_page):
            return refusal(403, "The workbench does not answer other sites' pages.")
        if len(scope["query_string"]) + len(scope["path"]) > MAX_ADDRESS:
            return refusal(414, f"An address holds up to {MAX_ADDRESS >> 10} kB. Shorten the query.")
        if (length := headers.get("content-length", "")).isdecimal() and float(length) > MAX_BODY:
            return refusal(413, _TOO_LARGE)
        return self._check_token(scope, headers, f"textlode{host['port'] or ''}") if self.access.token else None

    def _check_token(self, scope: Scope, headers: dict[str, str], cookie: str) -> Response | None:
        offered = parse_qs(scope["query_string"].decode("latin-1")).get("token") if scope["path"] == "/" else None
        if offered and self.access.accepts(offered[0]):
            welcome = RedirectResponse("./", 303)
            welcome.set_cookie(cookie, offered[0], httponly=True, samesite="lax", secure=scope["scheme"] == "https")
            return welcome
        bearer = headers.get("authorization", "").partition(" ")[2]
        if any(map(self.access.accepts, [bearer, cookie_parser(headers.get("cookie", "")).get(cookie, "")])):
            return None
        answer = refusal(401, "Open the link that textlode serve printed, or send Authorization: Bearer TOKEN.")
        answer.headers["www-authenticate"] = "Bearer"
        return answer
