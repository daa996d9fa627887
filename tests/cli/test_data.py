import json
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.bench import BENCHMARKS

CHESSQA = BENCHMARKS / "test_chessqa.py"


@pytest.fixture
def mirror(bench, tmp_path_factory):
    """An empty cache, and a loopback mirror that serves ``mirror.folder``."""

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *args):
            server.paths.append(self.path)

    folder = tmp_path_factory.mktemp("mirror")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.paths = folder, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        bench.env |= {
            "CHESSEVAL_MIRROR": f"http://127.0.0.1:{server.server_port}",
            "CHESSEVAL_DATA": "",
        }
        bench.env |= {"XDG_CACHE_HOME": str(bench.folder / "cache"), "HOME": str(bench.folder)}
        yield server
        server.shutdown()


def test_data_downloads_once_and_is_listed(data, bench, mirror):
    shutil.copytree(data / "chessqa", mirror.folder / "chessqa")
    assert bench.cli("data", "list").out.partition("\npuzzles")[0].count("missing") == 5
    assert len(bench.run(CHESSQA, "-k", "smoke", "-n2").results) == 50
    listed, _ = json.loads(bench.cli("data", "--json").out)
    assert set(listed["files"].values()) == {"ok"}
    assert len(mirror.paths) == 5


def test_wrong_download_is_not_kept(bench, mirror):
    (mirror.folder / "chessqa").mkdir()
    (mirror.folder / "chessqa" / "motifs.jsonl").write_text("<html>Log in to the Wi-Fi</html>")
    session = bench.cli("data")
    assert session.code == 1
    assert "checksum differs" in session.out
    assert not list(bench.folder.rglob("*motifs*"))


def test_without_the_data_the_suite_is_one_skip(bench, mirror):
    session = bench.cli("run", "-k", "smoke", "--model=random", "--model=random,seed=1")
    assert session.code == 0
    assert "1 skipped" in session.out
    assert "CHESSEVAL_DATA" in session.out


def test_changed_file_in_ones_own_folder_is_refused(bench):
    bench.env["CHESSEVAL_DATA"] = str(bench.folder)
    path = bench.write("chessqa/motifs.jsonl", "{}")
    session = bench.run(CHESSQA)
    assert session.code == 4
    assert "motifs.jsonl is not the published file" in session.out
    assert path.read_text() == "{}"
