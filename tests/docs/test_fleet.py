"""docs/tables.md, followed with nine loopback models of rising skill and price."""

import csv
import io
import json
import os
import random
import re
import subprocess
from collections import Counter
from xml.etree import ElementTree

import pyarrow.parquet
import pytest

from chesseval.suites.chessqa.questions import load
from tests.docs.givens import block
from tests.docs.pages import FLEET, examples
from tests.docs.reader import Reader
from tests.support.server import Server
from tests.support.wire import Say

NAMES = ["aspen", "birch", "cedar", "elm", "fir", "hazel", "larch", "oak", "yew"]
SKILL = dict(zip(NAMES, [0.05, 0.2, 0.15, 0.4, 0.5, 0.45, 0.8, 0.95, 0.6], strict=True))


@pytest.fixture(scope="module")
def followed(tmp_path_factory, data):
    """Return the reader, what each example printed, and the requests that were sent."""
    keys = {item.prompt: item.expected for item in load()}

    def model(request):
        name, prompt = request.body["model"], request.body["messages"][-1]["content"]
        chance = random.Random(name + prompt)
        answer = keys[prompt] if chance.random() < SKILL[name] else "z9"
        return Say(f"FINAL ANSWER: {answer}", output_tokens=2000, delay=chance.random() / 20)

    with Server() as server:
        server.respond = model
        reader = Reader(tmp_path_factory.mktemp("fleet"), server)
        (reader.folder / "pytest.ini").unlink()
        settings = block("tables.md", "toml")
        reader.write(
            "pyproject.toml", settings.replace(",price_in", f",base_url={server.url}/v1,price_in")
        )
        printed = [(str(example), reader.follow(example)) for example in examples(FLEET)]
        return reader, printed, server.requests


def said(followed, command):
    return [out for typed, out in followed[1] if typed.endswith(command)]


def test_the_budget_takes_every_model_equally_far_and_all_that_it_bought_is_graded(followed):
    reader, _, requests = followed
    [out] = said(followed, "--budget 20 -q")
    asked = Counter(request.body["model"] for request in requests)
    assert len({json.dumps(request.body) for request in requests}) == len(requests)
    assert max(asked[name] for name in NAMES[:8]) - min(asked[name] for name in NAMES[:8]) <= 1
    assert 15 < float(re.search(r"paid now in all: \$([\d.]+)", out)[1]) <= 20
    assert len(out.partition("= chesseval =")[2].splitlines()) < 50
    rows = pyarrow.parquet.read_table(reader.folder / "results.parquet").to_pylist()
    assert Counter(row["model"] for row in rows if row["outcome"] != "error") == asked
    assert {row["metadata.rating"] is None for row in rows} == {True, False}


def test_the_estimate_has_a_central_figure(followed):
    [out] = said(followed, "--estimate -q")
    likely, left = re.search(r"oak on chessqa: about \$([\d.]+),.*\n +(\d+) attempts", out).groups()
    assert float(likely) == pytest.approx(int(left) * (100 * 15 + 2000 * 75) / 1e6, abs=0.01)


def test_the_ninth_model_is_placed_and_the_eight_keep_their_lines(followed):
    before, after = (
        re.findall(r"^  (\w+) +(\(?[\d-]+\)?) +(\d+/\d+)", out, re.M)
        for out in said(followed, "table")
    )
    assert after[:8] == before
    assert (before[0][0], before[-1][0]) == ("oak", "aspen")
    assert re.fullmatch(r"yew \(\d-\d\) \d+/35", " ".join(after[8]))


def test_the_intervals_and_the_ranks_hold_the_truth(followed):
    [out] = said(followed, "--format csv")
    rows = list(csv.DictReader(io.StringIO(re.sub(r"(?m)^chesseval: .*\n", "", out))))
    truth = sorted(NAMES[:8], key=SKILL.get, reverse=True)
    assert sum(float(row["low"]) < SKILL[row["model"]] < float(row["high"]) for row in rows) >= 7
    for row in rows:
        assert int(row["rank_low"]) <= truth.index(row["model"]) + 1 <= int(row["rank_high"])


@pytest.mark.parametrize("kind", ["cost", "types"])
def test_a_figure_names_every_model(followed, kind):
    figure = ElementTree.parse(followed[0].folder / f"results/figures/chessqa-{kind}.svg")
    assert set(NAMES[:8]) <= set(figure.getroot().itertext())


def test_every_eval_ever_accepts_the_export(followed):
    if not (validator := os.environ.get("CHESSEVAL_EEE")):
        pytest.skip("CHESSEVAL_EEE does not name the every_eval_ever program")
    shared = followed[0].folder / "shared"
    files = [str(path.relative_to(shared)) for path in shared.rglob("*.json*")]
    done = subprocess.run(
        [validator, "validate", "--format", "json", *files],
        cwd=shared,
        capture_output=True,
        text=True,
    )
    reports = json.loads(done.stdout)
    assert (done.returncode, len(reports)) == (0, 18), done.stdout
    assert [report for report in reports if report["errors"] or report["warnings"]] == []
