import gzip

import pytest

from chesseval.core.errors import UsageError
from chesseval.core.messages import Form
from chesseval.reading.cells import is_retrograde
from chesseval.reading.prompts import as_item
from chesseval.reading.rows import read_rows
from chesseval.reading.tasks import MAX_TASKS, Task, read_tasks, read_written, write_tasks
from chesseval.suites.chessqa.questions import load

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"


def faults(*paths):
    with pytest.raises(UsageError) as error:
        read_tasks(paths)
    return str(error.value).replace(f"{paths[0].parent}/", "").split("\n")


def test_the_faults_of_all_files_come_at_once_and_in_order(save):
    first = save(f"id,fen,bm\na,{MATE},Re8\nb,{MATE},Re9\nc,{MATE},Re8,x\n", "one.csv")
    second = save(f'{MATE} bm Kf2; id "a";\n', "two.epd")
    assert faults(first, second, save("\n", "void.csv")) == [
        "one.csv:3: the row has no question, and its key 'Re9' is not a move",
        "one.csv:4: 4 cells under 3 columns: put quotation marks round text that holds ','",
        "two.epd:1: the id 'a' came before, at one.csv:2",
        "void.csv: the file has no tasks",
    ]


def test_twenty_faults_are_enough(save):
    lines = faults(save("fen,bm\n" + "x,e4\n" * 500))
    assert (len(lines), lines[-1]) == (21, "(there may be more)")


def test_a_missing_file_is_named(tmp_path):
    assert faults(tmp_path / "none.csv") == ["none.csv: No such file or directory"]


def test_a_missing_id_outlasts_a_move_of_the_row_and_a_mended_key(save):
    [before] = read_tasks([save(f"fen,bm\n{MATE},Kf2\n", "old.csv")])
    other, after = read_tasks([save(f"fen,bm\nstart,e4\n{MATE},Re8\n", "new.csv")])
    assert before.id == after.id != other.id
    [fault] = faults(save(f"fen,bm\n{MATE},Kf2\n{MATE},Re8\n"))
    assert fault == "tasks.txt:3: this position and question came before, at tasks.txt:2"


def test_too_many_rows_are_refused_before_any_is_checked_or_the_rest_is_read(save):
    text = "fen,bm\n" + "x,e4\n" * 4 * MAX_TASKS
    [fault] = faults(save(gzip.compress(text.encode())[:-8]))
    assert fault.startswith("tasks.txt:50002: more than 50,000 tasks; ")
    assert "`chesseval generate`" in fault


def test_retrograde_rows_are_left_to_their_suites(save):
    path = save(
        f"id,kind,contract,placement,fen,bm\na,Suffix,,,{MATE}\nb,,set,,{MATE}\n"
        f"c,,,{MATE.split()[0]}\nd,tactic,,,{MATE},Re8\n"
    )
    assert [is_retrograde(row) for _, row in read_rows(path)] == [True, True, True, False]
    assert [task.id for task in read_tasks([path])] == ["d"]


def test_published_retrograde_problems_give_no_task(data):
    paths = list(data.glob("retro/*.jsonl"))
    assert paths
    assert read_tasks(paths) == []


@pytest.mark.parametrize("name", ["tasks.jsonl", "tasks.jsonl.gz"])
def test_written_tasks_are_read_back(tmp_path, name):
    tasks = [
        Task(id="a", fen=MATE, question="Réponse?", answer="Kh8-g8", metadata={"ply": 3}),
        Task(id="b", question="?", answer="B", form=Form.CHOICE, options=("x, y", "z"), group="g"),
        Task(
            id="c",
            fen=MATE,
            question="Escape.",
            answer="g8h8",
            form=Form.MOVE,
            moves=("g1f2",),
            accepted=("h7h6",),
        ),
    ]
    path, again = tmp_path / name, tmp_path / "again" / f"other-{name}"
    assert write_tasks(path, tasks) == write_tasks(again, iter(tasks)) == 3
    assert path.read_bytes() == again.read_bytes()
    assert list(read_written(path)) == read_tasks([path]) == tasks


def test_chessqa_rows_keep_their_forms_and_lose_their_frame(data):
    official = {item.id: item for item in load()}
    tasks = read_tasks(sorted(data.glob("chessqa/*.jsonl")))
    assert [task.id for task in tasks] == list(official)
    mended = 0
    for task in tasks:
        item, wanted = as_item(task, "diagram"), official[task.id]
        assert (item.form, item.options) == (wanted.form, wanted.options), task.id
        assert (item.task_type, item.category) == (wanted.task_type, wanted.category)
        assert "PLACEHOLDER" not in item.prompt
        assert wanted.fen.split()[0] not in item.prompt
        assert item.prompt.count("FINAL ANSWER") == 1
        mended += set(item.expected.split(", ")) != set(wanted.expected.split(", "))
    assert mended == 28  # The promotions that lack their piece.
