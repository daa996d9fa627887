"""With the real embedding model."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chesseval.coach.library import Library, vectors

pytestmark = pytest.mark.usefixtures("local_models", "cache")
TEXTS = {
    "draws.md": "# Stalemate\n\nA player who has no legal move and is not in check has drawn.",
    "knights.txt": "The knight jumps in the shape of an L.",
    "signs.html": "<h1>Signs</h1><p>Printers once set ?! in small type beside the score.",
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(vectors, "user_cache_path", lambda name: tmp_path / "cache")
    return tmp_path / "cache"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "texts").mkdir()
    for name, text in TEXTS.items():
        (tmp_path / "texts" / name).write_text(text)
    return tmp_path / "texts"


@pytest.fixture
def embedded(monkeypatch):
    """The passages that went through the model."""
    texts, embed = [], vectors.embed
    monkeypatch.setattr(vectors, "embed", lambda batch: texts.extend(batch) or embed(batch))
    return texts


def best(folder, question="Why was it a tie when my opponent could not move?"):
    return Library(folder).search(question)[0].source


def test_the_primer_answers_chess_and_nothing_else():
    library = Library()
    found = library.search("Which piece can jump over others?")
    assert (len(found), found[0].title, found[0].source) == (4, "How the knight moves", "rules.md")
    assert library.search("What is the Slav?", 1)[0].title == "Gambits and the Queen's Gambit"
    assert library.search("How long should I boil an egg?") == library.search(" ") == []


def test_notation_is_found_by_its_signs(folder):
    assert best(folder, "What does ?! mean?") == "signs.html"


def test_only_a_changed_file_is_embedded_again(folder, embedded):
    assert best(folder) == best(folder) == "draws.md"
    assert len(embedded) == 3
    (folder / "knights.txt").write_text("Knights hate the rim.")
    assert best(folder, "Is a knight bad at the edge?") == "knights.txt"
    assert embedded[3:] == ["knights. Knights hate the rim."]
    assert sorted(path.name for path in folder.iterdir()) == sorted(TEXTS)


def test_a_damaged_cache_is_rebuilt(folder, cache, embedded):
    best(folder)
    whole = {path: path.read_bytes() for path in cache.glob("library-1/*")}
    for damage, path in zip((slice(0), slice(-4), slice(None, None, -1)), whole, strict=True):
        path.write_bytes(whole[path][damage])
    assert (best(folder), len(embedded)) == ("draws.md", 6)
    assert {path: path.read_bytes() for path in whole} == whole


def test_a_cache_that_cannot_be_written_does_no_harm(folder, cache):
    cache.write_text("a file in its place")
    assert best(folder) == "draws.md"


def test_threads_share_one_index(folder, embedded):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(Library(folder).search, ["How does a knight move?"] * 8))
    assert {passages[0].source for passages in found} == {"knights.txt"}
    assert len(embedded) == 3
