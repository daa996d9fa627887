import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("CHESSEVAL_DATA", ROOT.parent / "shared" / "data")).resolve()


@pytest.fixture(scope="session")
def data():
    """The folder of outside data sets."""
    if not DATA.is_dir():
        pytest.skip("needs outside data: point CHESSEVAL_DATA at it")
    return DATA
