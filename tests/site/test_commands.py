import base64
import gzip
import json
import re
import shutil
import signal
import urllib.error
import urllib.request
from contextlib import closing

import pytest
from msgspec.structs import replace

from chesseval.cli import main
from chesseval.site import builder, items
from chesseval.site.pages import AttemptView
from chesseval.store.store import Store
from chesseval.suites.retro.page import RetroPresenter
from tests.site.results import SECRET


@pytest.fixture
def write(project):
    def write(folder, *args):
        return main(["site", str(folder), "--dir", str(project.folder / "results"), *args])

    return write


def data(path):
    literal = path.read_text("utf-8").removeprefix("Data.receive(")
    return json.loads(json.loads(literal.removesuffix(");\n")))


def index(site):
    return data(site / "data/index.js")


def status(url, **headers):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, headers=headers)) as response:
            return response.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


def test_no_key_address_or_local_path_is_published(site):
    everything = b"".join(path.read_bytes() for path in site.rglob("*.*")).decode()
    for path in [*site.glob("data/texts/*"), *site.glob("data/mistakes/*")]:
        everything += gzip.decompress(base64.b64decode(data(path))).decode()
    assert "cannot read …/key at [address]" in everything
    assert [word for word in ("private-folder", SECRET, "10.0.0.7") if word in everything] == []


def test_no_script_turns_text_into_markup(site):
    scripts = "".join(path.read_text("utf-8") for path in site.glob("assets/*.js"))
    assert "createElement" in scripts
    assert not re.search(r"(inner|outer|Adjacent)HTML|document\.write|\beval\(", scripts)


def test_a_folder_that_is_not_a_site_is_left_alone(write, tmp_path, capsys):
    (mine := tmp_path / "index.html").write_text("mine")
    assert (write(tmp_path), write(mine)) == (4, 4)
    assert capsys.readouterr().err.count("is not a chesseval site") == 2
    assert (list(tmp_path.iterdir()), mine.read_text()) == ([mine], "mine")


def test_a_new_build_drops_old_results_and_keeps_a_users_files(write, tmp_path):
    assert write(tmp_path, "--only=fresh") == 0
    (tmp_path / "CNAME").write_text("mine")
    assert write(tmp_path, "--only=own") == 0
    assert len(list(tmp_path.glob("data/items/*"))) == 1
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"CNAME", "assets", "chesseval-site.txt", "data", "index.html"}


def contents(site):
    files = (path for path in site.rglob("*.*") if path.name != "manifest.json")
    return {path.relative_to(site): path.read_bytes() for path in files}


def test_a_new_build_makes_only_what_changed_and_is_the_same_site(write, tmp_path, monkeypatch):
    made, show = [], builder.show
    assert (write(tmp_path / "fresh"), write(tmp_path / "again", "--only=ann")) == (0, 0)
    monkeypatch.setattr(builder, "show", lambda model, *a: made.append(model) or show(model, *a))
    assert write(tmp_path / "again") == 0
    assert ("ann" in {model.label for model in made}, bool(made)) == (False, True)
    assert contents(tmp_path / "again") == contents(tmp_path / "fresh")

    next(tmp_path.glob("again/data/items/*")).unlink()
    assert write(tmp_path / "again") == 0
    assert contents(tmp_path / "again") == contents(tmp_path / "fresh")

    assert write(tmp_path / "again", "--only=bob") == write(tmp_path / "bob", "--only=bob") == 0
    assert contents(tmp_path / "again") == contents(tmp_path / "bob")


def test_other_processes_build_the_same_site(write, tmp_path, monkeypatch):
    assert write(tmp_path / "one", "--only=fresh") == 0
    monkeypatch.setattr(builder, "LEAST_SHARED", 0)
    monkeypatch.setattr(builder, "show", fail)
    assert write(tmp_path / "many", "--only=fresh") == 0
    assert contents(tmp_path / "many") == contents(tmp_path / "one")


def test_an_interrupted_build_leaves_the_old_site(write, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write(tmp_path, "--only=own")
    before = sorted(tmp_path.rglob("*"))
    monkeypatch.setattr(items.ItemWriter, "write", interrupt)
    assert write(tmp_path) == 130
    assert sorted(tmp_path.rglob("*")) == before


def test_a_run_that_was_killed_early_is_incomplete(project, tmp_path):
    with closing(Store(shutil.copytree(project.folder / "results", tmp_path / "results"))) as store:
        run = replace(store.runs()[0], id="killed", models={"/home/me/late": {"provider": "hf"}})
        store.save_run(replace(run, status="killed", planned={"/home/me/late": {"fresh": 4}}))
    assert main(["site", str(tmp_path / "site"), f"--dir={store.folder}", "--only=fresh"]) == 0
    late = index(tmp_path / "site")["series"][-1]
    shown = [late[name] for name in ("label", "complete", "not_run", "cost_usd")]
    assert shown == ["…/late", False, 4, None]
    assert [
        path for path in tmp_path.glob("site/**/*.js") if b"/home/me" in path.read_bytes()
    ] == []


def fail(*_):
    raise KeyError("oops")


@pytest.mark.parametrize(
    ("member", "value", "said"),
    [
        ("__init__", fail, "general pages: KeyError: 'oops' (test_commands.py:"),
        ("item_view", fail, "item_view fails: KeyError: 'oops'"),
        ("attempt_view", lambda *_: None, "it gave NoneType, not AttemptView"),
        ("attempt_view", lambda *_: AttemptView(texts=["text"]), "attempt_view fails"),
        ("columns", lambda *_: {"Answer": object()}, "columns fails"),
        ("figure", fail, "figure fails"),
        ("success", property(fail), "success fails"),
    ],
)
def test_a_presenter_that_fails_costs_one_warning(
    write, tmp_path, monkeypatch, capsys, member, value, said
):
    monkeypatch.setattr(RetroPresenter, member, value)
    assert write(tmp_path, "--only=retrochessbench") == 0
    warnings = " ".join(capsys.readouterr().err.split())
    assert (said in warnings, warnings.count("general pages")) == (True, 1)
    attempts = [each for path in tmp_path.glob("data/items/*") for each in data(path)["attempts"]]
    assert [attempt["texts"][-1]["title"] for attempt in attempts] == ["Reply"] * 5


def test_the_other_scoring_can_decide(write, tmp_path):
    write(tmp_path, "--only=ann@chessqa@context=off", "--scoring=audited")
    [series] = index(tmp_path)["series"]
    assert series["total"]["outcomes"]["correct"] == 31
    assert "audited scoring" in series["facts"]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["site", "out", "--dir=nowhere"], "no results in nowhere"),
        (["view", "."], "is not a chesseval site"),
        (["view", ".", "--dir=results"], "served as it is"),
    ],
)
def test_bad_input_names_its_cause(args, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(args) == 4
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_the_server_answers_only_to_its_own_name_and_lists_nothing(served, site):
    (site / ".hidden").write_text("private")
    assert (status(served), status(served, Host="localhost:1")) == (200, 200)
    assert status(served, Host="elsewhere.invalid") == 403
    assert (status(f"{served}data/"), status(f"{served}%2ehidden")) == (404, 404)


def test_view_serves_on_loopback_and_clears_up(project, tmp_path, monkeypatch):
    monkeypatch.setitem(project.env, "TMPDIR", str(tmp_path))
    process = project.start("view", "--only=own", "--no-browser", module="chesseval")
    url = next(line.split()[1] for line in process.stdout if line.startswith("serving"))
    port = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/", url)[1]
    assert status(f"{url}data/index.js") == 200
    assert f"cannot listen on port {port}" in project.cli("view", f"--port={port}").out
    process.send_signal(signal.SIGTERM)
    assert (project.finish(process).code, list(tmp_path.iterdir())) == (0, [])
