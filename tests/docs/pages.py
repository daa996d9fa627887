"""The pages of the manual, and the examples that stand in them."""

import re
import shlex
from itertools import groupby
from pathlib import Path
from string import Template
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FLEET = ROOT / "docs" / "tables.md"
TUTORIAL = ROOT / "docs" / "write-a-suite.md"
"""Its examples make a package, which test_tutorial.py installs."""
PROGRAMS = {"chesseval", "pytest"}
SEPARATORS = {"|", "||", "&&", ";"}


class Command(NamedTuple):
    words: list[str]
    code: int = 0
    """A page documents another exit code in a comment, as in ``# exits 1``."""

    def __str__(self):
        return " ".join(self.words)


class Script(NamedTuple):
    source: str
    name: str
    """As its first line gives it, in a comment."""

    def __str__(self):
        return self.name


def blocks(page):
    """Return the language and text of each fenced block."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [(token.info, token.content) for token in tokens if token.type == "fence"]


def examples(page):
    for language, text in blocks(page):
        if language == "python":
            named = re.match(r"# (\S+\.py)\n", text)
            yield Script(text, named[1] if named else "example.py")
        elif language == "yaml":
            yield from commands("\n".join(re.findall(r"\brun: (.*)", text)))
        elif language in ("sh", "console"):
            text = text.replace("\\\n", " ")
            yield from commands("\n".join(re.findall(r"^\$ (.*)", text, re.M)) or text)


def commands(script):
    """Read as much shell as the docs use: quotes, comments, variables, pipes and redirection."""
    variables = {}
    for line in _statements(script):
        documented = re.search(r"#.*\bexits (\d+)", line)
        tokens = _split(Template(line).safe_substitute(variables))
        for _, part in groupby(tokens, SEPARATORS.__contains__):
            words = list(part)
            while words and (assignment := re.fullmatch(r"(\w+)=(.*)", words[0], re.S)):
                variables[assignment[1]] = assignment[2]
                del words[0]
            if words and words[0] in PROGRAMS:
                yield Command(words, int(documented[1]) if documented else 0)


def _statements(script):
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        try:
            _split(statement)
        except ValueError:  # A quotation goes on in the next line.
            continue
        yield statement
        statement = ""
    assert not statement, f"a quotation is never closed: {statement}"


def _split(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    return list(lexer)
