import gzip

import pytest

from chesseval import UsageError
from chesseval.coach.library import Library, documents
from chesseval.coach.library.documents import find_documents, read_documents

TEXT = "RÉTI'S IDEA\n\nThe king chases\ntwo goals.\n\nPins\n----\n\nA pinned piece is stuck.\n"
MARKDOWN = """---
layout: post
---
# Réti's *idea*

The king chases
[two goals](https://a.test).

<script>alert(1)</script>

Pins
----
A **pinned** piece is stuck.
"""
HTML = """<!DOCTYPE html><html><head><title>Site</title><style>p {color: red}</style></head>
<body><nav><a href=/>Home</a></nav><h1>R&eacute;ti's <em>idea</em></h1><p>The king chases<br>two
goals.<script>if (a < b) {"<p>x</p>"}</script><!-- note --><h2>Pins</h2><p>A pinned piece is stuck.
<footer>Cookies</footer>"""
SAVED = {
    "plain": str.encode,
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "latin-1": lambda text: text.encode("latin-1"),
}


def passages(folder):
    return [p for document in read_documents(folder, find_documents(folder)) for p in document]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", TEXT), ("a.md", MARKDOWN), ("A.HTM", HTML)], ids=["t", "md", "h"]
)
def test_every_format_gives_what_a_reader_sees(tmp_path, name, text, saved):
    (tmp_path / name).write_bytes(SAVED[saved](text))
    assert [(p.title.lower(), p.source, p.text) for p in passages(tmp_path)] == [
        ("réti's idea", name, "The king chases two goals."),
        ("pins", name, "A pinned piece is stuck."),
    ]


def test_markdown_keeps_move_numbers_and_tables(tmp_path):
    text = "12. e4 e5\n13. Nf3\n\n| piece | value |\n|---|---|\n| rook | 5 |\n"
    (tmp_path / "my_notes.md").write_text(text)
    [passage] = passages(tmp_path)
    assert (passage.title, passage.text) == ("my notes", "12. e4 e5\n13. Nf3\npiece value\nrook 5")


@pytest.mark.parametrize(
    "litter",
    ["<![odd]>", "&#" + "9" * 5_000, "<nav><svg></nav>", "\x1b[32m"],
    ids=["section", "number", "unclosed", "colour"],
)
def test_broken_html_is_read_as_far_as_it_goes(tmp_path, litter):
    (tmp_path / "a.html").write_text(f"{litter} Rook &amp; pawn" + "<!-- <a " * 50_000)
    assert [passage.text for passage in passages(tmp_path)] == ["Rook & pawn"]


def test_markdown_is_read_whole_or_refused(tmp_path):
    def write(depth):
        (tmp_path / "a.md").write_text("".join(f"{'  ' * n}- line{n}\n" for n in range(depth)))

    write(9)
    assert passages(tmp_path)[0].text.endswith("line8")
    write(10)
    with pytest.raises(UsageError, match=r"a\.md: its lists or quotations are nested too deeply"):
        passages(tmp_path)


def test_a_folder_is_read_at_any_depth_without_its_litter(tmp_path):
    for name in ("b/c/deep.txt", "b/copy.txt", ".git/x.txt", "._a.txt", "games.pgn"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("Deep." if name[0] == "b" else "Litter.")
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"Packed."))
    (tmp_path / "empty.md").touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    found = [(p.source, p.text) for p in passages(tmp_path)]
    assert found == [("a.txt.gz", "Packed."), ("b/c/deep.txt", "Deep.")]


def test_a_long_paragraph_is_cut_and_no_word_is_lost(tmp_path):
    text = " ".join(f"Plan number {n} is good." for n in range(200))
    text += "".join(f" move{n}" for n in range(400)) + " " + "".join(map(str, range(900)))
    (tmp_path / "a.txt").write_text(text)
    cut = [passage.text for passage in passages(tmp_path)]
    assert max(map(len, cut)) <= documents.LONGEST_PASSAGE
    assert cut[0].endswith("is good.")
    assert "".join(cut).replace(" ", "") == text.replace(" ", "")


def test_a_gutenberg_book_loses_its_wrapping(tmp_path):
    mark = "*** {} OF THE PROJECT GUTENBERG EBOOK CHESS ***"
    book = ["Licence.", mark.format("START"), "Chapter 2", "[Illustration]", "Push {12} on."]
    (tmp_path / "a.txt").write_text("\n\n".join([*book, "1. P - K 4", mark.format("END"), "Give."]))
    assert [(p.title, p.text) for p in passages(tmp_path)] == [
        ("Chapter 2", "Push on.\n1. P - K 4")
    ]


def test_real_books_are_cut_under_their_headings(data):
    found = passages(data / "tutorials")
    [promotion] = [p for p in found if p.text.startswith("The gain of a Pawn is the smallest")]
    assert promotion.title == "2. PAWN PROMOTION"
    assert not any("| #P |" in passage.text for passage in found)


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ("MOST_ENTRIES", "over 1 files and folders"),
        ("MOST_FILES", "takes 1 texts, not 2"),
        ("LARGEST_FILE", r"a\.txt: a text takes 1 characters"),
        ("MOST_PASSAGES", "takes 1 passages"),
    ],
)
def test_limits_are_named(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(documents, limit, 1)
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text(f"Text {name}.")
    with pytest.raises(UsageError, match=words):
        Library(tmp_path).search("pin")


def test_a_folder_without_texts_is_refused(tmp_path):
    with pytest.raises(UsageError, match="not a folder"):
        Library(tmp_path / "missing")
    with pytest.raises(UsageError, match=r"no \.txt"):
        Library(tmp_path)
    (tmp_path / "a.html").write_text("<script>app()</script>")
    with pytest.raises(UsageError, match="hold no text"):
        Library(tmp_path).search("pin")
    (tmp_path / "b.txt").write_bytes(b"%PDF\x03\x04\0\0")
    with pytest.raises(UsageError, match=r"b\.txt:1: this is not a text file"):
        Library(tmp_path).search("pin")
