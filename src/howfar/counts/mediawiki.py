"""Hit counts from a wiki's search."""

import re
from typing import Any
from urllib.parse import quote

from howfar.counts.service import Service
from howfar.counts.source import CountError

_BUSY = {"maxlag", "ratelimited", "cirrussearch-too-busy-error", "cirrussearch-backend-error"}
# These keep a meaning inside quotes, no escape works in every search engine, and none is indexed.
_SYNTAX = re.compile(r'["“”„＂״\\*＊?？~\x00-\x1f]|(?<=prefix):')
_PRINTABLE = "".join(map(chr, range(32, 127)))
_FORMAT = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}


class MediaWiki(Service):
    """The articles of the wiki whose `api.php` is at `url`.

    `contact`, such as your e-mail address, tells its operators who is asking. It sends at most
    `per_minute` requests, and waits `timeout` seconds for each. `options`, such as `auth` and
    `verify`, go to `httpx.Client`. Nothing is sent until a count is needed.

    >>> import howfar as hf
    >>> hf.MediaWiki("https://wiki.example.org/w/api.php", contact="me@example.org")
    MediaWiki('https://wiki.example.org/w/api.php')
    """

    def __init__(
        self,
        url: str,
        *,
        contact: str | None = None,
        per_minute: int | None = 200,
        timeout: float = 30,
        **options: Any,
    ) -> None:
        super().__init__(url, per_minute, timeout, options)
        if contact:
            self._agent += f" ({quote(contact, safe=_PRINTABLE)})"  # a header is ASCII

    def _ask(self, terms: tuple[str, ...]) -> Any:
        if not terms:
            reply = self._request("GET", _FORMAT | {"meta": "siteinfo", "siprop": "statistics"})
            return self._field(reply, "query", "statistics", "articles")
        phrases = [" ".join(_SYNTAX.sub(" ", term).split()) for term in terms]
        if not all(re.search(r"[^\W_]", phrase) for phrase in phrases):
            return 0  # a search would drop a phrase without words, and count the rest
        search = {
            "list": "search",
            "srsearch": " ".join(f'"{phrase}"' for phrase in phrases),
            "srwhat": "text",
            "srinfo": "totalhits",
            "srlimit": 1,
            "srprop": "",
        }
        reply = self._request("GET", _FORMAT | search)
        hits = self._field(reply, "query", "searchinfo", "totalhits")
        # Other modules' warnings are about the request's form, and not about the search.
        warning = reply.get("warnings", {}).get("search")
        if warning or reply["query"]["searchinfo"].get("approximate_totalhits"):
            cause = warning or "it is approximate"
            raise CountError(f"{self!r} gave a partial count of {terms}: {cause!r:.300}")
        return hits

    def _is_busy(self, reply: dict[str, Any]) -> bool:
        error = reply.get("error")
        return isinstance(error, dict) and error.get("code") in _BUSY


class Wikipedia(MediaWiki):
    """Wikipedia in a `language`, such as "en" or "zh".

    It allows 10 requests a minute, or 200 if `contact` says who you are. `options` are those of
    `MediaWiki`.

    >>> import howfar as hf
    >>> hf.Wikipedia("de", contact="me@example.org")
    Wikipedia('https://de.wikipedia.org/w/api.php')
    """

    def __init__(self, language: str = "en", *, contact: str | None = None, **options: Any) -> None:
        if not re.fullmatch(r"[a-z]{2,12}(-[a-z]+)*", str(language)):
            raise ValueError(f"language must be a code such as 'en' or 'zh', not {language!r}")
        options.setdefault("per_minute", 200 if contact else 10)
        super().__init__(f"https://{language}.wikipedia.org/w/api.php", contact=contact, **options)
