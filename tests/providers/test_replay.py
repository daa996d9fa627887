"""Files of recorded replies, given as ``replay/FILE``."""

import json

import pytest

from chesseval.core.errors import UsageError


def test_recording_is_read_as_saved_and_an_edit_is_seen(bench):
    lines = [
        {"item": "q000", "response": "FINAL ANSWER: e1e8", "thinking": "Réti"},
        {"item": "q000", "response": "ERROR: HTTP 503"},
        {"item": "q002", "response": "FINAL ANSWER: e1e8", "output_tokens": "8192"},
    ]
    text = "\r\n\r\n".join(json.dumps(line, ensure_ascii=False) for line in lines)
    path = bench.toy().folder / "r.jsonl"
    path.write_bytes(text.encode("utf-16"))
    session = bench.run(models=["replay/r.jsonl"])
    assert session.outcomes == {"q000": "correct", "q002": "truncated"}
    assert session.results[0]["cost_usd"] is None
    path.write_bytes(text.replace("e1e8", "e1e7").encode("latin-1"))
    assert bench.run(models=["replay/r.jsonl"]).outcomes["q000"] == "wrong"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"item": "q"}', "missing required field `response`"),
        ("{oops", "not JSON"),
        ("[" * 10**5, "too deep"),
    ],
    ids=["field", "syntax", "depth"],
)
def test_bad_recording_is_named_by_file_and_line(ask, tmp_path, line, message):
    (tmp_path / "r.jsonl").write_text(f"\n{line}\n")
    with pytest.raises(UsageError, match=f"r.jsonl:2: .*{message}"):
        ask(f"replay/{tmp_path}/r.jsonl")


@pytest.mark.parametrize(
    "failed",
    [
        {"response": None, "error": "502 Bad Gateway"},
        {"response": None},
        {"response": "", "error": {"code": 429}},
    ],
)
def test_recorded_failure_is_not_the_models_mistake(bench, failed):
    lines = [{"item": "q000", "response": "FINAL ANSWER: e1e8"}, {"item": "q001"} | failed]
    bench.toy(2).write("old.jsonl", "\n".join(map(json.dumps, lines)))
    assert bench.run(models=["replay/old.jsonl"]).outcomes == {"q000": "correct", "q001": "error"}
