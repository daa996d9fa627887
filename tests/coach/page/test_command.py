import os
import signal
import socket
import subprocess
import sys

import pytest

from chesseval import Session
from chesseval.cli import main
from chesseval.coach.page.models import model_choices
from tests.coach.page.client import Client, sans
from tests.support.wire import Say


@pytest.mark.slow
def test_it_starts_without_stockfish_and_stores_a_call_in_flight_at_ctrl_c(
    server, priced, tmp_path
):
    command = [sys.executable, "-m", "chesseval", "coach", "serve", "--no-browser"]
    command += ["--model", f"{priced},library=off,supervisor=words", "--dir", tmp_path]
    env = os.environ | {"CHESSEVAL_STOCKFISH": str(tmp_path / "absent")}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=env, **pipes) as process:
        try:
            notice = process.stdout.readline().strip()
            assert notice.startswith("Stockfish is off")
            client = Client(process.stdout.readline().split()[1])
            client.move("e4")
            state = client.settled()
            assert (len(sans(state)), state["notices"]) == (2, [notice])
            assert state["opponents"] == ["Random moves", "compat/toy"]
            assert "engine" not in state["coach"]
            server.script(Say(hold=True))
            client.ask("What is a gambit?")
            server.wait_until(lambda: server.in_flight)
            process.send_signal(signal.SIGINT)
            assert process.stdout.readline().startswith("waiting to store the calls in flight")
            server.gate.set()
            assert process.stdout.read() == f"spent $0.0020; the calls are in {tmp_path}\n"
            assert process.wait() == 0
        finally:
            process.kill()


def test_with_no_key_the_coach_and_its_model_share_their_weights(tmp_path, local_models):
    with Session(tmp_path) as session:
        choices = model_choices(session)
        model = session.provider(choices.coach).wrapped
        assert session.provider(choices.opponents[-1].spec) is model
    assert (model.paid, model.spec.provider, model.spec.max_tokens) == (False, "hf", 120)


def test_without_its_extra_it_says_that_the_tutor_has_no_library(tmp_path, monkeypatch):
    monkeypatch.setattr("chesseval.coach.page.models.is_search_installed", lambda: False)
    with Session(tmp_path) as session:
        choices = model_choices(session, "random,engine=off")
    assert choices.coach.endswith(",library=off")
    assert choices.notices[-1].startswith("The tutor has no library")


def test_a_plain_model_is_wrapped_and_a_coach_is_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("chesseval.coach.page.models.is_search_installed", lambda: True)
    table = '[tool.chesseval.models]\nmine = "coach/random,engine=off"\nplain = "random"\n'
    (tmp_path / "pyproject.toml").write_text(table)
    specs = ["mine", "coach/random,engine=off", "plain,engine=off"]
    with Session(tmp_path) as session:
        coaches = [model_choices(session, spec).coach for spec in specs]
    assert coaches == ["mine", "coach/random,engine=off", "coach/plain,engine=off"]


@pytest.mark.parametrize(
    ("option", "reason"),
    [
        ("--games=absent", "absent"),
        ("--texts=a,b", "--texts: a model spec cannot hold a path with a comma"),
        ("--openings=absent", "absent: not a table of openings"),
        ("--opponent=rndom", "Did you mean 'random'?"),
        ("--dir={file}", "--dir: "),
        ("--port={port}", "Address already in use"),
    ],
)
def test_a_bad_option_is_one_line(option, reason, tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        option = option.format(port=taken.getsockname()[1], file=__file__)
        assert (
            main(["coach", "serve", "--model=random,library=off", f"--dir={tmp_path}", option]) == 4
        )
    [line] = capsys.readouterr().err.splitlines()
    assert reason in line
