"""No credential reaches what is stored or shown, in a new store or in one of format 1."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from chesseval.core.secrets import Scrubber, hidden_settings
from tests.support.faults.drill import command
from tests.support.wire import Fail, Say

FORMAT_1 = Path(__file__).parents[1] / "formats" / "1-every-suite" / "store"


@pytest.mark.parametrize(
    "name",
    ["api_key", "api-key", "apiKey", "access_token", "Authorization", "aws_secret_access_key"],
)
def test_setting_named_like_a_credential_is_hidden_at_any_depth(name):
    table = {"provider": [{name: "made-up-value", "max_tokens": 5, "eos_token": "</s>"}]}
    hidden = {"provider": [{name: "[hidden]", "max_tokens": 5, "eos_token": "</s>"}]}
    assert hidden_settings(table) == hidden
    assert json.loads(hidden_settings(json.dumps(table))) == hidden


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("url='http://me:p@ss@proxy:3128'", "url='http://[hidden]@proxy:3128'"),
        ("GET /v1?key=made-up-value&alt=sse", "GET /v1?key=[hidden]&alt=sse"),
        ("bad header: Bearer made-up-value-0123", "bad header: Bearer [hidden]"),
        ("{'x-api-key': 'made-up-value'}", "{'x-api-key': '[hidden]'}"),
        ("max_tokens=100000000 is too large", "max_tokens=100000000 is too large"),
    ],
)
def test_what_looks_like_a_credential_is_hidden_in_a_message(message, shown):
    assert Scrubber().message(message) == shown


def everything_shown(folder, out):
    """Return all that the commands print and write for a store."""
    printed = ""
    for args in (["report", "--all", "--json"], ["report", "--list"], ["export", "--all"]):
        code, text = command(*args, "--dir", folder)
        assert code == 0, text
        printed += text
    assert command("site", out / "site", "--dir", folder)[0] == 0
    assert command("merge", folder, "--dir", out / "merged")[0] == 0
    assert command("salvage", folder, out / "salvaged")[0] == 0
    return printed.encode() + contents(out)


def contents(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def test_credentials_in_a_spec_are_sent_and_kept_nowhere(bench, server):
    bench.toy(2).env["GATE"] = "made-up-variable"
    keys = (
        'extra_body={"vault": {"api-key": "made-up-body"}}',
        'headers={"Authorization": "Bearer made-up-header", "X-Gate": "${GATE}"}',
    )

    def echo(request):
        seen = f"{request.headers} {request.text}"
        return Say(seen) if request.number else Fail(400, {"error": {"message": seen[150:]}})

    server.respond = echo
    session = bench.run("--junitxml=results/junit.xml", models=[server.spec("compat", *keys)])
    assert str(server.requests[0]).count("made-up-") == 3
    shown = everything_shown(bench.folder / "results", bench.folder / "out")
    assert b"made-up-" not in session.out.encode() + shown + contents(bench.folder / "results")


@pytest.mark.slow
def test_credentials_that_format_1_kept_are_hidden_when_it_is_read(tmp_path):
    store = shutil.copytree(FORMAT_1, tmp_path / "store")
    error = "url='http://me:made-up-password@proxy:3128' said made-up-token"
    extra = json.dumps({"extra_body": json.dumps({"access_token": "made-up-token"})})
    with closing(sqlite3.connect(store / "store.sqlite")) as db, db:
        for run, blob in db.execute("SELECT id, info FROM runs").fetchall():
            info = json.loads(blob) | {"cause": error}
            for spec in info["models"].values():
                spec["extra"] = spec.get("extra", {}) | json.loads(extra)
            db.execute("UPDATE runs SET info = ? WHERE id = ?", [json.dumps(info).encode(), run])
        db.execute("UPDATE calls SET error = ?", [error])
        [(row, *blobs)] = db.execute("SELECT id, attempt, result FROM attempts LIMIT 1")
        attempt, result = map(json.loads, blobs)
        failed = attempt | {"error": error}, result | {"outcome": "error", "message": error}
        query = "UPDATE attempts SET attempt = ?, result = ? WHERE id = ?"
        db.execute(query, [*(json.dumps(record).encode() for record in failed), row])
    shown = everything_shown(store, tmp_path / "out")
    assert b"http://[hidden]@proxy:3128' said [hidden]" in shown
    assert b"made-up-" not in shown
