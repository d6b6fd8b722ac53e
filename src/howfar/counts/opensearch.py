"""Hit counts from OpenSearch and Elasticsearch, which share their Count API."""

from typing import Any
from urllib.parse import quote

from howfar.counts.service import Service
from howfar.counts.source import CountError


class OpenSearch(Service):
    """The documents of an `index` that have the text `field`, on the server at `url`.

    It sends at most `per_minute` requests, and waits `timeout` seconds for each. `options`, such as
    `auth`, `headers` and `verify`, go to `httpx.Client`. Nothing is sent until a count is needed.

    >>> import howfar as hf
    >>> hf.OpenSearch("https://search.example.org", "articles", "body")
    OpenSearch('https://search.example.org/articles/_count')
    """

    def __init__(
        self,
        url: str,
        index: str,
        field: str,
        *,
        per_minute: int | None = None,
        timeout: float = 30,
        **options: Any,
    ) -> None:
        super().__init__(url, per_minute, timeout, options)
        path = f"{self._url.path.rstrip('/')}/{quote(index, safe=',*')}/_count"
        self._url = self._url.copy_with(path=path)
        self._name = field

    def _ask(self, terms: tuple[str, ...]) -> Any:
        phrases = [{"match_phrase": {self._name: term}} for term in terms]
        query = {"bool": {"filter": phrases}} if terms else {"exists": {"field": self._name}}
        reply = self._request("POST", {}, {"query": query})
        total, answered = (self._field(reply, "_shards", name) for name in ("total", "successful"))
        partial = reply.get("timed_out") or reply.get("terminated_early")
        if partial or answered != total or self._field(reply, "_shards", "failed"):
            raise CountError(f"{self!r} gave a partial count, from {answered} of {total} shards")
        count = self._field(reply, "count")
        if count == 0 and not (terms and self.count()):
            raise CountError(f"no document of {self!r} has the field {self._name!r}")
        return count


class Elasticsearch(OpenSearch):
    """The documents of an Elasticsearch index. Its parameters are those of `OpenSearch`.

    >>> import howfar as hf
    >>> hf.Elasticsearch("https://search.example.org", "articles", "body")
    Elasticsearch('https://search.example.org/articles/_count')
    """
