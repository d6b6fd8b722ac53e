"""What search services share: rate limits, retries, and errors in place of false counts."""

import time
import weakref
from collections import deque
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

import howfar
from howfar.counts.source import CountError, Source
from howfar.runtime.locks import cached_property

_TRIES = 5
_LONGEST_WAIT = 120  # seconds
_TRANSIENT_STATUSES = (429, 502, 503, 504)
_DROPPED = httpx.ReadError, httpx.WriteError, httpx.RemoteProtocolError


class Service(Source):
    """One request at a time, and at most `per_minute`. `options` go to `httpx.Client`."""

    def __init__(
        self, url: str, per_minute: int | None, timeout: float, options: dict[str, Any]
    ) -> None:
        super().__init__()
        if not str(url).startswith(("http://", "https://")):
            raise ValueError("the address must start with http:// or https://")
        if per_minute is not None and per_minute < 1:
            raise ValueError(f"per_minute must be at least 1, or None, not {per_minute!r}")
        self._url = httpx.URL(url)
        self._options: dict[str, Any] = {"timeout": timeout, **options}
        self._agent = f"howfar/{howfar.__version__}"
        self._sent: deque[float] = deque(maxlen=per_minute or 0)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # The clock starts anew with the machine, so the latest request counts as just sent.
        if self._sent and (ahead := self._sent[-1] - time.monotonic()) > 0:
            self._sent = deque((sent - ahead for sent in self._sent), self._sent.maxlen)

    def __repr__(self) -> str:
        # Neither a password nor a key in the query may reach a message or a log.
        return f"{type(self).__name__}({str(self._url.copy_with(userinfo=b'', query=None))!r})"

    @cached_property
    def _client(self) -> httpx.Client:
        headers = {"User-Agent": self._agent, **self._options.get("headers", {})}
        options: dict[str, Any] = self._options | {"headers": headers}
        client = httpx.Client(**options)
        weakref.finalize(self, client.close)
        return client

    def _is_busy(self, reply: dict[str, Any]) -> bool:
        """Whether a reply says to come back later, in the service's own way."""
        return False

    def _request(self, method: str, query: dict[str, Any], body: Any = None) -> dict[str, Any]:
        for attempt in range(1, _TRIES + 1):
            try:
                response = self._send(method, query, body)
            except httpx.HTTPError as error:
                if attempt == _TRIES or not isinstance(error, _DROPPED):
                    cause = f"{type(error).__name__}: {error}"
                    raise CountError(f"{self!r} gave no reply: {cause}") from None
                time.sleep(2 ** (attempt - 1))
                continue
            try:
                reply = dict(response.json())
            except ValueError, TypeError:
                reply = {"error": "the reply is not a JSON object"}
            if not (response.status_code in _TRANSIENT_STATUSES or self._is_busy(reply)):
                break
            wait = _retry_after(response, 2 ** (attempt - 1))
            if attempt == _TRIES or wait > _LONGEST_WAIT:
                raise CountError(f"{self!r} is busy. Try again in {wait:,.0f} seconds or more")
            time.sleep(wait)
        if not response.is_success or "error" in reply:
            cause = reply.get("error", response.reason_phrase)
            raise CountError(f"{self!r} failed, with status {response.status_code}: {cause!r:.300}")
        return reply

    def _send(self, method: str, query: dict[str, Any], body: Any) -> httpx.Response:
        if self._sent and len(self._sent) == self._sent.maxlen:
            time.sleep(max(0, self._sent[0] + 60 - time.monotonic()))
        # A redirected POST would lose its body, and the user's own headers may hold a key.
        is_safe = method == "GET" and "headers" not in self._options
        follows = self._options.get("follow_redirects", is_safe)
        try:
            url = self._url.copy_merge_params(query)
            return self._client.request(method, url, json=body, follow_redirects=follows)
        finally:
            self._sent.append(time.monotonic())

    def _field(self, reply: Any, *path: str) -> Any:
        try:
            for name in path:
                reply = reply[name]
        except KeyError, TypeError:
            raise CountError(f"{self!r} gave a reply without {'.'.join(path)}") from None
        return reply


def _retry_after(response: httpx.Response, otherwise: float) -> float:
    """The header holds seconds or a date."""
    asked = response.headers.get("Retry-After", "")
    if asked.isdecimal():
        return int(asked)
    return max(0, mktime_tz(date) - time.time()) if (date := parsedate_tz(asked)) else otherwise
