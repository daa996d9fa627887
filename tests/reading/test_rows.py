import csv
import gzip
import io
import json

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from chesseval.core.errors import UsageError
from chesseval.reading.rows import read_rows
from chesseval.reading.tasks import read_tasks

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - -"
ROWS = [
    {"id": "Réti", "fen": f"{MATE} 0 1", "bm": "Re8#"},
    {"id": "b, c", "fen": f"{MATE} 0 1", "bm": "Kf2"},
]
CSV = f'id,fen,bm\nRéti,{MATE} 0 1,Re8#\n"b, c",{MATE} 0 1,Kf2\n'
FORMATS = {
    "csv": CSV,
    "tsv": f"id\tfen\tbm\nRéti\t{MATE} 0 1\tRe8#\nb, c\t{MATE} 0 1\tKf2\n",
    "epd": f'{MATE} bm Re8#; id "Réti";\n{MATE} id "b, c"; bm Kf2\n',
    "jsonl": "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS),
    "json": json.dumps(ROWS, indent=2, ensure_ascii=False),
    "wrapped": json.dumps({"tags": ["a", "]"], "tasks": ROWS}, ensure_ascii=False),
}
SAVINGS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "latin-1": lambda text: text.encode("latin-1"),
    "utf-16": lambda text: text.encode("utf-16"),
    "decomposed": lambda text: text.replace("é", "e\u0301"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n") + "\x1a",
    "comment": lambda text: "# mine, easy\n" + text + "\n# the end, really\n",
    "fenced": lambda text: f"```text\n{text}\n```\n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstd": lambda text: zstandard.compress(text.encode()),
}
quick = settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)


def rows(path):
    return [row for _, row in read_rows(path)]


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", FORMATS)
def test_every_format_however_saved_gives_the_same_rows(save, layout, saving):
    assert rows(save(SAVINGS[saving](FORMATS[layout]))) == ROWS


@pytest.mark.parametrize(
    "text",
    [
        f"id;fen;bm\nRéti;{MATE} 0 1;Re8#\nb, c;{MATE} 0 1;Kf2\n",
        f"sep=:\nid:fen:bm\nRéti:{MATE} 0 1:Re8#\nb, c:{MATE} 0 1:Kf2\n",
        "My positions,,\nsaved on Monday,,\n,,\n" + CSV + ",,\n",
        CSV.replace("id,fen,bm", " ID , FEN,B.M."),
        CSV.replace("\n", ",,\n"),
        CSV.replace('#\n"', '#\nid,fen,bm\n"'),
        CSV.replace(",6k1", ", 6k1"),
    ],
)
def test_a_table_as_spreadsheets_save_it(save, text):
    assert rows(save(text)) == ROWS


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('Title\n\nquestion,answer\n"two\nlines",a\n\nq,b\n', [4, 7]),
        ('\n{"id": 1}\n\n{"id": 2}\n', [2, 4]),
        ('[\n {"id": "[{,",\n  "x": [{"id": 0}]},\n\n {"id": 2}\n]', [2, 5]),
        ('{"x": [1,\n2],\n"items": [\n{"id": 1},\n{"id": 2}], "y": [3]}', [4, 5]),
        ('\n{\n"id": 1\n}', [2]),
        (f"My suite\n{MATE} bm Re8;\n\n{MATE} bm Kf2;\n", [2, 4]),
    ],
)
def test_a_row_has_the_line_on_which_it_begins(save, text, lines):
    assert [line for line, _ in read_rows(save(text))] == lines


def test_epd_has_counters_strings_and_several_best_moves(save):
    path = save(f'{MATE} bm Re8# Kf2; c0 "a; \\"b\\""; hmvc 3; fmvn 40;\n{MATE} 5 9 bm Kf1;')
    first, second = rows(path)
    assert (first["fen"], first["c0"]) == (f"{MATE} 3 40", 'a; "b"')
    assert second["fen"] == f"{MATE} 5 9"
    assert read_tasks([path])[0].accepted == ("g1f2",)


def test_a_code_fence_in_a_cell_stays(save):
    [row] = rows(save('question,answer\n"Play:\n```\n1. e4\n```",e5\n'))
    assert row["question"] == "Play:\n```\n1. e4\n```"


def test_a_position_and_a_move_need_no_header(save):
    assert rows(save(f"{MATE},Re8\n")) == [{"fen": MATE, "bestmove": "Re8"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('question,answer\n"open,a\nq,b\n', ":2: a quotation mark is unclosed"),
        ("question,answer\nq,e4, d4\n", ":2: 3 cells under 2 columns"),
        ("question,answer,Answer\nq,a,b\n", ":2: two columns are called 'answer'"),
        (f"fen,worst\n{MATE},Kf2\n", ":1: this is neither JSON, EPD, PGN nor a table"),
        ('{"id": 1}\nnonsense\n', ":2: not JSON"),
        ('{"id": 1\n{"id": 2}\n', ":1: not JSON"),
        ('[\n{"id": 1},\n7]', ":3: expected an object"),
        ("[" * 100_000, ":1: the JSON is too deep"),
        (f"{MATE} bm Re8;\nnonsense\n", ":2: expected EPD"),
        ('[Event "?"]\n\n1. e4 *\n', ":1: a puzzle in PGN needs a FEN tag"),
        (b"\x7fELF\2\1\0\0\1", ":1: this is not a text file"),
    ],
    ids=range(11),
)
def test_what_cannot_be_read_is_named(save, text, message):
    path = save(text)
    with pytest.raises(UsageError) as error:
        rows(path)
    assert str(error.value).startswith(f"{path}{message}")


def test_a_large_json_document_is_refused(save, monkeypatch):
    monkeypatch.setattr("chesseval.reading.rows.MAX_DOCUMENT", 100)
    with pytest.raises(UsageError, match="use JSON Lines"):
        rows(save(FORMATS["json"]))


def test_rows_come_before_the_file_is_read_to_its_end(save):
    path = save(gzip.compress((CSV + f"x,{MATE},Kf2\n" * 50_000).encode())[:-20])
    assert next(read_rows(path)) == (2, ROWS[0])
    with pytest.raises(UsageError, match="ended before"):
        rows(path)


cell = st.text('aé ,;|\t"\n{', max_size=8).map(lambda text: f"x{text}x")


@quick
@given(st.lists(st.tuples(cell, cell), max_size=4), st.sampled_from(",;\t|"))
def test_what_csv_writes_is_read_back(save, cells, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("Question", "Answer"), *cells])
    assert rows(save(text.getvalue())) == [{"question": q, "answer": a} for q, a in cells]


@quick
@given(
    st.sampled_from(sorted(FORMATS.values())),
    st.integers(0, 200),
    st.integers(0, 9),
    st.text('{}[]",;:|\\\n\x1b/ 09Kx-', max_size=4),
)
def test_a_damaged_file_is_read_or_refused_by_name(save, text, start, length, damage):
    path = save(text[:start] + damage + text[start + length :])
    try:
        outcome = [task.id for task in read_tasks([path])]
    except UsageError as error:
        outcome = str(error).split("\n")
        assert all(line.startswith(f"{path}:") for line in outcome)
    assert outcome
    assert all(line.isprintable() for line in outcome)
