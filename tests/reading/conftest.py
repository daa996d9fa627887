import json

import pytest

from chesseval.reading.tasks import read_tasks


@pytest.fixture
def save(tmp_path):
    def save(content, name="tasks.txt"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def task(save):
    """Read a file of one row."""

    def task(**row):
        [only] = read_tasks([save(json.dumps(row))])
        return only

    return task
