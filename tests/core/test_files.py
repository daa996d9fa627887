"""Users' bytes become the same text however they were encoded and packed."""

import bz2
import gzip
import lzma

import pytest
import zstandard

from chesseval import UsageError
from chesseval.core.files import SAMPLE, read_text

TASK = "fen;question;answer\n6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1;{};Re8#\n"
GAME = '[Event "x"]\n[White "{}"]\n[Black "B"]\n\n1. e4 e5 2. Nf3 *\n'
SKIPPABLE_FRAME = b"\x50\x2a\x4d\x18\4\0\0\0size"


@pytest.fixture
def read(tmp_path):
    def read(content, name="file"):
        (tmp_path / name).write_bytes(content)
        return read_text(tmp_path / name)

    return read


@pytest.mark.parametrize("form", [TASK, GAME], ids=["task", "game"])
@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        *(("cp1252", words) for words in ("Muñoz", "Ståhlberg", "½-½", "à la", "Caro–Kann", "Høi")),
        ("cp1252", "¿Cuál es la mejor jugada?"),
        ("cp1250", "Znajdź najlepszy ruch białych"),
        ("cp1251", "Найдите лучший ход"),
        ("gbk", "白方先走，一步杀"),
        ("shift_jis", "最善手を見つけてください"),
        *((encoding, "Réti ♘") for encoding in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")),
        ("utf-8", "\x1b[31m ~{ab~} \x1a"),
    ],
)
def test_encodings(read, form, encoding, words):
    assert read(form.format(words).replace("\n", "\r\n").encode(encoding)) == form.format(words)


@pytest.mark.parametrize("games_between", [0, SAMPLE // 20])
def test_joined_files_may_differ_in_their_encodings(read, games_between):
    first, last = GAME.format("Réti") + GAME.format("A") * games_between, GAME.format("Hübner")
    joined = first.encode("utf-8-sig") + last.encode("cp1252") + last.encode("utf-8-sig")
    assert read(joined) == first + last + last


@pytest.mark.parametrize("name", ["games", "games.gz", "games.zst"])
@pytest.mark.parametrize(
    "pack",
    [
        *(bytes, gzip.compress, bz2.compress, lzma.compress, zstandard.compress),
        lambda text: (
            2 * SKIPPABLE_FRAME + zstandard.compress(text[:9]) + zstandard.compress(text[9:])
        ),
    ],
    ids=["plain", "gzip", "bzip2", "xz", "zstd", "pzstd"],
)
def test_content_and_not_the_name_tells_the_packing(read, name, pack):
    assert read(pack(GAME.encode()), name) == GAME


@pytest.mark.parametrize(
    "pack", [gzip.compress, lzma.compress, zstandard.compress], ids=["gzip", "xz", "zstd"]
)
def test_file_that_is_cut_short_is_named(read, pack):
    with pytest.raises(UsageError, match="cut: "):
        read(pack(GAME.encode())[:-9], "cut")


def test_name_that_is_not_utf_8_is_no_obstacle(bench):
    name = b"Aufgaben f\xfcr.csv".decode(errors="surrogateescape")
    bench.write(name, TASK.format("What is the best move?"))
    assert bench.cli("run", "--tasks", name).code == 0
    assert bench.summary()["run"]["variants"]["fresh"]["tasks"] == "Aufgaben f\ufffdr.csv"


@pytest.mark.parametrize(
    ("in_utf_8", "in_cp1252"),
    [
        (5 * TASK.format("♖e8 or ♔f1 — which?"), TASK.format("Grünfeld: Weiß zieht")),
        (5 * TASK.format("Найдите лучший ход"), TASK.format("Grünfeld: Weiß zieht")),
        (GAME.format("丁立人"), GAME.format("Réti")),
        ("fen,question,source\n8/8,♔ to move — mate?,", "Réti\n"),
        ("", TASK.format("Réti") + "\x1a"),
        ("", "BM,FEN,comment\nRe8#,8/8,Réti\n"),
    ],
    ids=["figurines", "russian", "chinese", "one row", "ctrl-z", "like a bitmap"],
)
def test_western_text_is_not_taken_for_what_stands_beside_it(read, in_utf_8, in_cp1252):
    assert read(in_utf_8.encode() + in_cp1252.encode("cp1252")) == in_utf_8 + in_cp1252
