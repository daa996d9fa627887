import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from chesseval.core.suite import Section
from chesseval.core.text import one_line
from chesseval.report import markdown
from chesseval.store.records import GateVerdict
from tests.report.made_up import result, summary

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
NASTY = "<img src=x> | `a` **b** [c](d) \\| $e$\n# ♞"


def texts(lines):
    """Return the text of each paragraph, heading and cell, none of which has any markup."""
    spans = [t.children for t in GITHUB.parse("\n".join(lines)) if t.type == "inline"]
    kinds = {token.type for span in spans for token in span}
    assert kinds <= {"text", "code_inline", "strong_open", "strong_close"}
    return ["".join(token.content for token in span) for span in spans]


@given(st.text("a1 .)-+=#>*_`~[]()<>!&;|\\:/@$\n", min_size=1).filter(str.strip))
@example("1. e4 e5")
@example("__a__ a_b")
def test_any_text_stays_text(words):
    shown = one_line(words, 2000)
    assert texts([markdown.text(words)]) == texts([markdown.code(words)]) == [shown]


@pytest.mark.parametrize("words", ["@octocat", "see #12", "https://x.test", "www.x.test", ":x:"])
def test_what_github_would_link_is_code(words):
    assert markdown.text(words) == f"`{words}`"


def test_page_has_gates_sections_and_answers_as_text():
    results = [result(n, n > 0, answer=NASTY, category=NASTY) for n in range(40)]
    gates = [GateVerdict("m", "toy", True, "no loss"), GateVerdict("m", "x", False, NASTY, [NASTY])]
    report = summary(results, gates=gates)
    report.scores[0].sections = [Section("Games", [["opening", "won"], [NASTY, "3"]], [NASTY])]
    page = texts(markdown.render(report, results))
    assert page[0] == "Gate FAILED: m on x"
    assert {"Gate passed: m on toy", "Games", "97.5% (87.1-99.6)"} <= set(page)
    assert page.count(one_line(NASTY)) == 6


def test_long_lists_end_with_a_count():
    results = [result(n, False) for n in range(1000)]
    gate = GateVerdict("m", "toy", False, "all lost", ["lost"] * 1000)
    lines = list(markdown.render(summary(results, gates=[gate]), results))
    assert lines.count("and 975 more") == 2
    assert len(lines) < 100
