"""What users stored with each released format still opens whole, and is not bought again.

A numbered folder is never edited. To add one for a new format, run RUN in it with
``--dir store --snapshot-update`` and plugin.py as its conftest.py, and keep the report's JSON.
"""

import json
import shutil
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RUN = (
    "run fresh games --tasks tasks.jsonl --games 1 --max-plies 4 --opponent random "
    "--analysis-depth 0 --model parrot,price_in=1,price_out=5,name=parrot "
    "--model twice/parrot,price_in=1,price_out=5,name=twice --dir store"
)


@pytest.fixture(params=sorted(folder.name for folder in HERE.iterdir() if folder.name.isdigit()))
def old(request, bench):
    shutil.copytree(HERE / request.param, bench.folder, dirs_exist_ok=True)
    shutil.copy(HERE / "plugin.py", bench.folder / "conftest.py")
    return bench


def holds(new, old):
    """Later versions may add fields, and drop none."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_results_open_whole(old):
    report = json.loads(old.cli("report", "--dir", "store", "--json").out)
    recorded = json.loads((old.folder / "report.json").read_text("utf-8"))
    for part in ("run", "scores", "spending"):
        assert holds(report[part], recorded[part]), part
    rows = [json.loads(line) for line in old.cli("export", "--dir", "store").out.splitlines()]
    assert len(rows) == sum(score["total"]["attempts"] for score in recorded["scores"])
    assert "Re8 is mate ♜" in {row["thinking"] for row in rows}
    assert old.cli("site", "out", "--dir", "store").code == 0


def test_rerun_buys_nothing_and_passes_the_old_gate(old):
    session = old.cli(*RUN.split(), "--gate", "strict", "--jsonl", "out.jsonl")
    assert session.code == 0
    # Two of the baselines have nothing right, so those gates have nothing to lose.
    assert (session.out.count("\nPASSED "), session.out.count("nothing to lose\n  ")) == (2, 2)
    assert {result["cached"] for result in session.results} == {True}
