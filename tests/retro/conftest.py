import json

import pytest


@pytest.fixture(scope="session")
def published(data):
    """The published problems of one file, by id."""

    def read(name):
        lines = (data / "retro" / f"{name}.jsonl").read_text().splitlines()
        return {row["id"]: row for row in map(json.loads, lines)}

    return read
