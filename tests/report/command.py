"""The ``chesseval`` command in this process, and models that are right on chosen questions."""

import io
import json
import re
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

from chesseval.cli import main


class Output(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    @property
    def prose(self):
        """The text, wherever its lines were broken."""
        return " ".join(self.out.split())


def command(folder, *args):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        code = main([*map(str, args), f"--dir={folder}"])
    return Output(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def question(request):
    """The number of the toy suite's question."""
    return int(re.search(r"Question (\d+)", request.text)[1])
