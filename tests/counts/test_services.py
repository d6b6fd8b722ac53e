"""How search services fail, played by a local fake."""

import json
import pickle
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest

import howfar as hf
from howfar.counts import service

WHOLE = {"total": 2, "successful": 2, "failed": 0}


def hits(count, **more):
    return {"query": {"searchinfo": {"totalhits": count, **more}}}


@pytest.fixture
def fake(monkeypatch):
    """Gives its `replies` in turn, each a status, a body and headers. Waits take no time."""
    state = SimpleNamespace(replies=[], requests=[], waits=[], done=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            state.requests.append(self)
            if not state.replies:
                state.done.wait()
                return
            status, body, headers = state.replies.pop(0)
            if status is None:
                return  # which drops the connection
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

        do_POST = do_GET  # noqa: N815

        def log_message(self, *arguments):
            pass

    clock = SimpleNamespace(sleep=state.waits.append, monotonic=time.monotonic, time=time.time)
    monkeypatch.setattr(service, "time", clock)
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        state.url = f"http://user:secret@127.0.0.1:{server.server_port}"
        state.wiki = hf.MediaWiki(state.url, contact="me@example.org", trust_env=False)
        state.index = hf.OpenSearch(state.url, "texts", "body", trust_env=False)
        yield state
        state.done.set()
        server.shutdown()


@pytest.mark.parametrize(
    ("source", "status", "body", "message"),
    [
        ("wiki", 200, {"error": {"code": "readapidenied"}}, "readapidenied"),
        ("wiki", 200, hits(3) | {"warnings": {"search": "timed out"}}, "partial.*timed out"),
        ("wiki", 200, hits(3, approximate_totalhits=True), "approximate"),
        ("wiki", 200, {"query": {"search": []}}, "without query.searchinfo.totalhits"),
        ("wiki", 200, hits(-1), "gave -1"),
        ("wiki", 200, "<html>", "not a JSON"),
        ("wiki", 200, '{"query": {"searchin', "not a JSON"),
        ("wiki", 301, "", "301"),
        ("index", 404, {"error": {"type": "index_not_found_exception"}}, "index_not_found"),
        ("index", 500, {"count": 0, "_shards": WHOLE}, "500"),
        ("index", 200, {"count": 1, "_shards": WHOLE | {"successful": 1, "failed": 1}}, "1 of 2"),
        ("index", 200, {"count": 1, "_shards": WHOLE | {"successful": 1}}, "1 of 2"),
        ("index", 200, {"count": 1, "_shards": WHOLE, "terminated_early": True}, "partial"),
        ("index", 200, {"_shards": WHOLE}, "without count"),
    ],
)
def test_a_failure_raises_and_is_not_kept(fake, source, status, body, message):
    fake.replies += [(status, body, {}), (200, hits(7) | {"count": 7, "_shards": WHOLE}, {})]
    with pytest.raises(hf.CountError, match=message) as failure:
        getattr(fake, source).count("a")
    assert "secret" not in str(failure.value)
    assert getattr(fake, source).count("a") == 7


def test_a_busy_service_is_asked_again_when_it_says(fake):
    fake.replies += [
        (429, "slow down", {"Retry-After": "7"}),
        (200, {"error": {"code": "maxlag"}}, {"Retry-After": formatdate(time.time() + 50)}),
        (503, "", {}),
        (200, hits(3), {}),
        (429, "", {"Retry-After": "3600"}),
        *[(503, "", {})] * 5,
    ]
    assert fake.wiki.count("a") == 3
    assert fake.waits == [7, pytest.approx(50, abs=5), 4]
    for seconds in ("3,600", "16"):
        with pytest.raises(hf.CountError, match=f"busy. Try again in {seconds}"):
            fake.wiki.count("b")


def test_silence_times_out(fake):
    with pytest.raises(hf.CountError, match="Timeout"):
        hf.MediaWiki(fake.url, timeout=0.1, trust_env=False).count("a")


def test_counts_are_kept_and_terms_stay_text(fake):
    fake.replies.append((200, hits(3), {}))
    terms = 'a" OR insource:/b*/ \\', "c?"
    assert fake.wiki.count(*terms) == pickle.loads(pickle.dumps(fake.wiki)).count(*terms[::-1]) == 3
    (request,) = fake.requests
    assert parse_qs(urlsplit(request.path).query)["srsearch"] == ['"a OR insource:/b /" "c"']
    assert "me@example.org" in request.headers["User-Agent"]


def test_wikipedia_is_asked_no_faster_than_it_allows(fake):
    hosts = []
    transport = httpx.MockTransport(
        lambda request: hosts.append(request.url.host) or httpx.Response(200, json=hits(1))
    )
    source = hf.Wikipedia("zh", transport=transport)
    assert not hosts
    for term in "abcdefghijk":
        source.count(term)
    assert hosts == ["zh.wikipedia.org"] * 11
    assert fake.waits == [pytest.approx(60, abs=5)]
    with pytest.raises(ValueError, match="language"):
        hf.Wikipedia("example.org/")


def test_a_pickle_from_before_a_reboot_waits_a_minute_at_most(fake, monkeypatch):
    source = hf.MediaWiki(fake.url, per_minute=1, trust_env=False)
    fake.replies[:] = [(200, hits(1), {})] * 2
    monkeypatch.setattr(service.time, "monotonic", lambda: time.monotonic() + 1e7)
    source.count("a")
    stored = pickle.dumps(source)
    monkeypatch.setattr(service.time, "monotonic", time.monotonic)
    pickle.loads(stored).count("b")
    assert fake.waits == [pytest.approx(60, abs=5)]


def test_a_wiki_that_has_moved_or_drops_a_connection(fake):
    moved = 301, "", {"Location": "/new/api.php"}
    fake.replies += [(None, "", {}), moved, (200, hits(3) | {"warnings": {"main": "old"}}, {})]
    assert fake.wiki.count("apple") == 3
    assert (fake.waits, fake.requests[-1].path) == ([1], "/new/api.php")
    fake.replies += [(None, "", {})] * 5
    with pytest.raises(hf.CountError, match="no reply"):
        fake.wiki.count("pear")


def test_a_redirect_gets_neither_a_query_without_its_body_nor_a_key(fake):
    keyed = hf.MediaWiki(fake.url, headers={"X-Key": "secret"}, trust_env=False)
    for source in (fake.index, keyed):
        fake.replies.append((301, "", {"Location": "/elsewhere"}))
        with pytest.raises(hf.CountError, match="301"):
            source.count("apple")


def test_any_contact_and_a_term_that_looks_like_a_keyword(fake):
    fake.replies.append((200, hits(3), {}))
    hf.MediaWiki(fake.url, contact="李 <li@example.org>", trust_env=False).count("a prefix:b")
    (request,) = fake.requests
    assert request.headers["User-Agent"].endswith("(%E6%9D%8E <li@example.org>)")
    assert parse_qs(urlsplit(request.path).query)["srsearch"] == ['"a prefix b"']
