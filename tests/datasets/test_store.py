"""Downloads from a server on loopback, and folders that are used offline."""

import hashlib
import http.server
import io
import pickle
import threading
import zipfile
from pathlib import Path

import numpy as np
import pooch
import pytest

from gsp_jax import datasets
from gsp_jax.datasets import store

NAME, CONTENT = "planetoid/sample", b"0123456789" * 1000
# A path on nodes 1 to 3, listed out of order, then an edge and an isolated node.
TINY = {
    "A": "3, 2\n2, 3\n1, 2\n2, 1\n4, 5\n5, 4\n",
    "edge_labels": "7\n7\n8\n8\n9\n9\n",
    "graph_indicator": "1\n1\n1\n2\n2\n2\n",
    "graph_labels": "1\n-1\n",
    "node_labels": "1\n2\n1\n2\n2\n1\n",
    "node_attributes": "0.5\n1\n2\n3\n4\n5\n",
}


def archive(parts):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as file:
        for part, text in parts.items():
            file.writestr(f"TINY/TINY_{part}.txt", text)
    return buffer.getvalue()


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(self.server.content) + self.server.withheld))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.content, server.withheld = [], 200, CONTENT, 0
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(
            store, "SOURCES", dict.fromkeys(store.SOURCES, f"http://127.0.0.1:{server.server_port}")
        )
        monkeypatch.setitem(store.HASHES, NAME, hashlib.sha256(CONTENT).hexdigest())
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        yield server
        server.shutdown()
        thread.join()


def test_a_file_is_downloaded_once_with_a_progress_bar(server, tmp_path, capsys):
    assert store.fetch(NAME, tmp_path).read_bytes() == store.fetch(NAME, tmp_path).read_bytes() == CONTENT
    assert server.requests == ["/sample"]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("fault", [{"status": 404}, {"content": b"other"}, {"withheld": 100}])
def test_a_failed_download_leaves_nothing_and_can_be_repeated(fault, server, tmp_path):
    vars(server).update(fault)
    with pytest.raises(OSError, match=r"(?s)Could not download.*GSP_JAX_DATA"):
        store.fetch(NAME, tmp_path)
    assert files_in(tmp_path) == []
    server.status, server.content, server.withheld = 200, CONTENT, 0
    assert store.fetch(NAME, tmp_path).read_bytes() == CONTENT


def test_an_interrupted_download_leaves_nothing(server, tmp_path):
    def interrupted(url, path, owner):
        Path(path).write_bytes(CONTENT[:10])
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.fetch(NAME, tmp_path, interrupted)
    assert files_in(tmp_path) == []


def test_a_changed_file_is_refused_and_kept(server, tmp_path):
    store.fetch(NAME, tmp_path).write_text("edited")
    with pytest.raises(ValueError, match="not the published file"):
        store.fetch(NAME, tmp_path)
    assert (tmp_path / NAME).read_text() == "edited"


def test_the_folder_is_root_then_the_variable_then_the_cache(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GSP_JAX_DATA", "relative")
    assert (datasets.folder("mine"), datasets.folder()) == (Path.cwd() / "mine", Path.cwd() / "relative")
    monkeypatch.delenv("GSP_JAX_DATA")
    assert datasets.folder() == pooch.os_cache("gsp_jax")


def test_a_pickle_can_call_nothing_but_containers(server, tmp_path):
    server.content = pickle.dumps(Path("anything"), protocol=2)
    with pytest.raises(pickle.UnpicklingError, match="only arrays, not pathlib"):
        datasets.planetoid("pubmed", root=tmp_path)


def test_a_tu_set_from_a_download(server, tmp_path):
    server.content = archive(TINY)
    data = datasets.tu("TINY", root=tmp_path)
    assert [A.toarray().tolist() for A in data.adjacencies] == [
        [[0, 1, 0], [1, 0, 1], [0, 1, 0]],
        [[0, 1, 0], [1, 0, 0], [0, 0, 0]],
    ]
    assert [labels.tolist() for labels in data.edge_labels] == [[8, 7], [9]]
    assert data.labels.tolist() == [1, 0]
    np.testing.assert_array_equal(data.features[0], [[1, 0, 0.5], [0, 1, 1], [1, 0, 2]])
    assert datasets.tu("TINY", attributes=False, root=tmp_path).features[1].shape == (3, 2)


@pytest.mark.parametrize(
    "content", [b"<html>Moved</html>", archive(TINY)[:-30], archive(TINY).replace(b"0.5", b"0.6")]
)
def test_a_damaged_zip_is_not_kept(content, server, tmp_path):
    server.content = content
    with pytest.raises(OSError, match="damaged"):
        datasets.tu("TINY", root=tmp_path)
    assert files_in(tmp_path) == []


@pytest.mark.parametrize(
    "change",
    [
        {"node_labels": "1\n"},
        {"A": TINY["A"].replace("4, 5", "3, 5")},
        {"A": TINY["A"].replace("5", "7")},
        {"graph_labels": "1\n"},
        {"graph_labels": "1\n1\n1\n"},
    ],
)
def test_tu_files_that_disagree_are_refused(change, server, tmp_path):
    server.content = archive(TINY | change)
    with pytest.raises(ValueError, match="do not fit together"):
        datasets.tu("TINY", root=tmp_path)


def test_bad_arguments_are_refused_before_any_download(server, tmp_path):
    with pytest.raises(ValueError, match="cora, citeseer"):
        datasets.planetoid("core", root=tmp_path)
    with pytest.raises(ValueError, match="from 0 to 9"):
        datasets.heterophilous("texas", split=10, root=tmp_path)
    with pytest.raises(ValueError, match="not the name"):
        datasets.tu("../MUTAG", root=tmp_path)
    assert server.requests == []
