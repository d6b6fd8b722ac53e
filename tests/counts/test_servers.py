"""Counts from a real OpenSearch and a real MediaWiki, each started here on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from numpy.testing import assert_equal

import howfar as hf

pytestmark = pytest.mark.servers

WIKI = Path("/usr/share/mediawiki")
DOCUMENTS = [
    "The big apple is New York",
    "New York has a subway, and so has London",
    "An apple is not big in London",
    "Big Apple Circus tours New York and Chicago",
    "Chicago or Paris",
    "York is not new",
]
TERMS = [
    "big apple",
    "New York",
    "London",
    "Chicago",
    "nowhere",
    'Chicago" OR "Paris',
    "appl*",
    "-London",
    "NOT",
    '"',
]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(command, url, **options):
    with (
        subprocess.Popen(command, **options) as server,
        httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
    ):
        try:
            for _ in range(600):
                assert server.poll() is None
                with suppress(httpx.TransportError):
                    client.get("")
                    break
                time.sleep(0.3)
            yield client
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def opensearch():
    prefix, port = Path(os.environ["OPENSEARCH_PREFIX"]), free_port()
    with tempfile.TemporaryDirectory() as folder:
        # OpenSearch refuses to run as root, so it gets a copy that any user can reach.
        user = "nobody" if os.geteuid() == 0 else None
        home = shutil.copytree(prefix / "libexec/opensearch", Path(folder, "opensearch"))
        java = shutil.copytree(prefix / "lib/jvm", Path(folder, "jvm"))
        if user:
            subprocess.run(["chown", "-R", user, folder], check=True)
        settings = {
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "discovery.type": "single-node",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        environment = {
            "PATH": os.defpath,
            "OPENSEARCH_JAVA_HOME": java,
            "OPENSEARCH_JAVA_OPTS": "-Xms512m -Xmx512m",
        }
        command = [
            home / "bin/opensearch",
            *(f"-E{name}={value}" for name, value in settings.items()),
        ]
        url = f"http://127.0.0.1:{port}"
        with serving(command, url, env=environment, user=user, cwd=home) as client:
            client.put("texts", json={"settings": {"number_of_shards": 2}}).raise_for_status()
            for document in DOCUMENTS:
                client.post("texts/_doc?refresh=true", json={"body": document}).raise_for_status()
            yield url


@pytest.fixture(scope="module")
def mediawiki(tmp_path_factory):
    folder, address = tmp_path_factory.mktemp("wiki"), f"127.0.0.1:{free_port()}"
    environment = os.environ | {"MW_CONFIG_FILE": str(folder / "LocalSettings.php")}

    def maintain(script, *arguments, text=""):
        command = ["php", WIKI / "maintenance" / script, *arguments]
        subprocess.run(command, input=text, text=True, env=environment, check=True)

    storage = "--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}"
    site = f"--server=http://{address}", "--scriptpath=", f"--pass={os.urandom(9).hex()}"
    maintain("install.php", *storage, *site, "Test", "Admin")
    with (folder / "LocalSettings.php").open("a") as settings:
        settings.write(f"$wgCacheDirectory = '{folder}'; $wgArticleCountMethod = 'any';\n")
    for number, document in enumerate(DOCUMENTS):
        maintain("edit.php", f"Page{number}" if number else "Main Page", text=document)
    maintain("rebuildtextindex.php")
    maintain("initSiteStats.php", "--update")
    with serving(["php", "-S", address, "-t", WIKI], f"http://{address}/api.php", env=environment):
        yield f"http://{address}/api.php"


def check_against_a_corpus(source):
    assert [source.count(term) for term in TERMS] == [2, 3, 2, 2, 0, 1, 0, 2, 2, 0]
    assert source.count() == len(DOCUMENTS)
    expected = hf.pairwise(TERMS, metric=hf.NGD(hf.Corpus(DOCUMENTS)))
    assert_equal(hf.pairwise(TERMS, metric=hf.NGD(source)), expected)
    assert hf.nearest(TERMS[:1], TERMS[1:4], hf.NGD(source), k=1).indices == 0


def test_opensearch(opensearch):
    check_against_a_corpus(hf.OpenSearch(opensearch, "texts", "body", trust_env=False))
    with pytest.raises(hf.CountError, match="has the field 'bdy'"):
        hf.OpenSearch(opensearch, "texts", "bdy", trust_env=False).count("London")
    with pytest.raises(hf.CountError, match="404"):
        hf.OpenSearch(opensearch, "absent", "body", trust_env=False).count("London")


def test_mediawiki(mediawiki):
    check_against_a_corpus(hf.MediaWiki(mediawiki, trust_env=False))
