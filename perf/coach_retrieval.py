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

from chesseval.coach.library import Library
from chesseval.coach.library.documents import find_documents, read_documents
from chesseval.coach.library.search import PRIMER
from chesseval.coach.library.vectors import embed
from chesseval.coach.notes import Route
from chesseval.coach.tutoring.questions import shipped_questions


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
    titles = {q: [passage.title for passage in found] for q, (found, _) in searches.items()}
    covered = [question for question in questions if question.heading]
    for top in (1, 4):
        hits = sum(question.heading in titles[question][:top] for question in covered)
        print(f"the right section among the top {top}: {hits}/{len(covered)}")
    others = {
        "chess, but not in the primer": [q for q in questions if q.kind == "uncovered"],
        "not chess": [q for q in questions if q.route is Route.DECLINE],
    }
    for name, part in others.items():
        print(f"{name}, and nothing found: {sum(not titles[q] for q in part)}/{len(part)}")
    for question in covered:
        if question.heading not in titles[question]:
            print(f"missed {question.id}: {question.question} {titles[question]}")


with tempfile.TemporaryDirectory() as scratch:
    import huggingface_hub.constants  # noqa: F401  It settles the models' folder before the cache moves.

    os.environ["XDG_CACHE_HOME"] = scratch
    texts = shutil.copytree(PRIMER, Path(scratch, "texts"))
    for rivals in sys.argv[1:]:
        shutil.copytree(rivals, texts, dirs_exist_ok=True, copy_function=shutil.copyfile)
    report(texts)
