import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.report.command import command, question
from tests.support.bench import Bench
from tests.support.server import Server
from tests.support.wire import Say

MISNAMED = "UPDATE runs SET info = json_set(CAST(info AS TEXT), '$.id', '../up')"


def sql(folder, query):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db, db:
        return db.execute(query).fetchall()


def dump(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        return list(db.iterdump())


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def campaign(tmp_path_factory):
    """Two machines' shares of 40 questions, which both have q000."""
    with Server() as server, closing(Bench(tmp_path_factory.mktemp("merge"))) as bench:
        server.respond = lambda request: Say() if question(request) < 30 else Say("No idea.")
        bench.env["TOY_KEY"] = "sk-toy-0123456789"
        spec = server.spec("compat", "name=m", "price_in=1", "price_out=10")
        bench.toy(40).run("--chess-dir=one", "-k", "mates", models=[spec])
        bench.run("--chess-dir=two", "-k", "forks or q000", models=[spec])
        yield bench.folder, server, spec


@pytest.fixture
def shares(campaign, tmp_path):
    return [shutil.copytree(campaign[0] / name, tmp_path / name) for name in ("one", "two")]


def test_split_campaign_is_one_and_is_not_bought_again(campaign, shares, bench):
    _, server, spec = campaign
    before, merged = list(map(files, shares)), bench.folder / "results"
    assert "two: 1 run, 21 attempts, 21 replies" in command(merged, "merge", *shares[::-1]).out
    assert list(map(files, shares)) == before
    assert len(list(merged.glob("runs/*/traces.jsonl"))) == 2

    report = command(merged, "report", "--all").prose
    assert "30/40 correct (75.0%, 95% interval 59.8-85.8, from 40 groups)" in report
    assert "$0.0120 for 40 replies" in report
    assert "leaves out 1 earlier answer" in report
    assert "16/21 correct" in command(merged, "report").out  # The latest, though merged first.
    rows = command(merged, "export", "m").rows
    assert [row["prompt"] for row in rows] == [f"Question {n}." for n in range(40)]

    assert "30/40 correct" in bench.toy(40).run("-v", models=[spec, "random"]).out
    assert len(server.requests) == 41
    assert "40 attempts answered by both" in command(merged, "compare", "m", "random").out


def test_merging_again_or_by_another_route_adds_nothing(shares, tmp_path):
    one, two = shares
    command(tmp_path / "all", "merge", one, two)
    first = dump(tmp_path / "all")
    command(two, "merge", one)
    again = command(tmp_path / "all", "merge", one, two, tmp_path / "all")
    assert (again.code, again.out.count("nothing new")) == (0, 3)
    assert dump(tmp_path / "all") == first


def test_later_copy_of_a_run_brings_it_up_to_date_and_an_earlier_one_does_not(shares, tmp_path):
    late, merged = shares[0], tmp_path / "all"
    early = shutil.copytree(late, tmp_path / "early")
    sql(early, "UPDATE runs SET info = CAST(replace(info, 'finished', 'running') AS BLOB)")
    sql(early, "UPDATE attempts SET result = NULL")
    sql(early, "DELETE FROM attempt_calls")
    sql(early, "UPDATE calls SET state = 'sent', reply = NULL, receipt = NULL")
    sql(early, "UPDATE calls SET state = 'batched', batch = 'b1' WHERE id <= 3")
    assert "3 calls waiting in a batch" in command(merged, "merge", early).out
    assert sql(merged, "SELECT batch FROM calls WHERE state = 'batched'") == [("b1",)] * 3
    assert "INCOMPLETE: 0/20 correct" in command(merged, "report", "m").out
    command(merged, "merge", late, early)
    assert dump(merged) == dump(late)


def test_replies_that_a_killed_run_left_in_its_log_are_merged(bench, server):
    server.respond = lambda request: Say(hold=question(request) >= 2)
    process = bench.toy().start(f"--chess-model={server.spec()}")
    server.wait_until(lambda: server.in_flight == 2 and bench.stored() == 2)
    process.kill()
    process.communicate()
    source, merged = bench.folder / "results", bench.folder / "all"
    before = files(source)
    assert before[source / "store.sqlite-wal"]
    assert command(merged, "merge", source, "--json").json["sources"][0]["replies"] == 2
    assert files(source) == before
    assert "2 calls in doubt" in command(merged, "report", "--all").out


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "store.sqlite").unlink(), "is not a results folder"),
        (lambda folder: (folder / "store.sqlite").write_text("e4 " * 99), "not a database"),
        (lambda folder: sql(folder, "PRAGMA user_version = 99"), "upgrade chesseval"),
        (lambda folder: sql(folder, "DELETE FROM calls WHERE id = 21"), "nothing was merged"),
        (lambda folder: sql(folder, MISNAMED), "is not a run's id"),
    ],
    ids=["missing", "damaged", "later format", "half way", "misnamed"],
)
def test_one_bad_source_and_nothing_is_merged(shares, tmp_path, spoil, message):
    spoil(shares[1])
    output = command(tmp_path / "all", "merge", *shares)
    assert output.code != 0
    assert len(output.err.splitlines()) == 1
    assert message in output.err
    assert str(shares[1]) in output.err
    assert not (tmp_path / "all").exists() or not sql(tmp_path / "all", "SELECT * FROM calls")


def test_every_table_is_merged(shares, tmp_path):
    """A table that a later format adds has to be taught to the merge."""
    sql(shares[0], "INSERT INTO analyses VALUES ('key', x'30')")
    command(tmp_path / "all", "merge", shares[0])
    assert dump(tmp_path / "all") == dump(shares[0])
    tables = sql(shares[0], "SELECT name FROM sqlite_schema WHERE type = 'table'")
    assert all(sql(tmp_path / "all", f"SELECT 1 FROM {table}") for (table,) in tables)
