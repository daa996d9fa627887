"""How often the library finds the primer's passage that answers a question, and how fast.

Usage: python perf/coach_retrieval.py [FOLDER]. A folder's texts are added to the primer, as rivals.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from huggingface_hub import constants

from chesseval.coach.library import Library
from chesseval.coach.library.documents import find_documents, read_documents
from chesseval.coach.library.search import PRIMER
from chesseval.coach.library.vectors import embed
from chesseval.coach.notes import Route
from chesseval.coach.tutor_suite.suite import shipped_questions


def timed(work, *args):
    began = time.process_time()
    return work(*args), time.process_time() - began


def report(folder):
    passages = sum(map(len, read_documents(folder, find_documents(folder))))
    loading = timed(embed, ["chess"])[1]
    first, cached = (timed(Library(folder).search, "chess")[1] for _ in range(2))
    print(f"{passages} passages. CPU seconds: loading the model {loading:.1f}, ", end="")
    print(f"first search {first:.1f}, from the cache {cached:.2f}")
    library, questions = Library(folder), shipped_questions()
    searches = {question: timed(library.search, question.question) for question in questions}
    print(f"a search: {1000 * statistics.median(s for _, s in searches.values()):.0f} ms")
    report_hits("the suite's", library, {q.question: q.heading for q in questions if q.heading})
    lines = Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines()
    report_hits("held out", library, dict(line.split("\t") for line in lines))
    others = {
        "chess, but not in the primer": [q for q in questions if q.kind == "uncovered"],
        "plainly not chess": [q for q in questions if q.kind == "off_topic"],
        "not chess, in its words": [
            q for q in questions if q.kind == "near_miss" and q.route is Route.DECLINE
        ],
    }
    for name, part in others.items():
        print(f"{name}: nothing found for {sum(not searches[q][0] for q in part)}/{len(part)}")


def report_hits(name, library, headings):
    titles = {question: [p.title for p in library.search(question)] for question in headings}
    for top in (1, 4):
        hits = sum(headings[question] in titles[question][:top] for question in headings)
        print(f"{name}: the right section is among the top {top} for {hits}/{len(headings)}")
    for question, heading in headings.items():
        if heading not in titles[question]:
            print(f"  missed: {question}")


with tempfile.TemporaryDirectory() as scratch:
    os.environ["HF_HOME"] = constants.HF_HOME  # The model stays where it is; the vectors do not.
    os.environ["XDG_CACHE_HOME"] = scratch
    texts = shutil.copytree(PRIMER, Path(scratch, "texts"))
    for rivals in sys.argv[1:]:
        shutil.copytree(rivals, texts, dirs_exist_ok=True, copy_function=shutil.copyfile)
    report(texts)
