import gc
import os
import re
import signal
from contextlib import closing, suppress
from pathlib import Path

import pytest

from chesseval.board.engine import find_program, find_stockfish
from chesseval.core.errors import UsageError
from tests.support import small_model as hub_model
from tests.support.bench import Bench
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("CHESSEVAL_DATA", ROOT.parent / "shared" / "data")).resolve()
CREDENTIALS = re.compile(
    r"(AWS|AZURE|GOOGLE|CLOUD_ML|ANTHROPIC|OPENAI)_\w*|\w+_(API_KEY|AUTH_TOKEN|BASE_URL)"
)
SLOW_FIXTURES = {
    "bench",
    "browser",
    "data",
    "llama",
    "local_models",
    "reader",
    "stockfish",
    "toga",
    # These start a bench of their own, once for many tests.
    "campaign",
    "project",
    "recorded",
    "results",
    "toy",
}
"""They start a program, or load a model or a data set. A test that needs one is marked slow."""


def pytest_configure():
    # With a thread for each core in every worker, torch spends its time waiting for the others.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    gc.set_threshold(50_000)  # With torch and the SDKs loaded, each sweep has much to walk.
    # A shell's background job ignores SIGINT, and the runs that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # `make demo` loads this file too, without the `dev` extra.
    with suppress(ImportError):
        from hypothesis import settings

        settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
        settings.load_profile("seeded")


def pytest_itemcollected(item):
    """Mark what `make quick` leaves out. Hypothesis runs each of its tests many times."""
    if SLOW_FIXTURES.intersection(getattr(item, "fixturenames", ())) or getattr(
        getattr(item, "obj", None), "is_hypothesis_test", False
    ):
        item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True, scope="session")
def _no_credentials(tmp_path_factory):
    """Hide real keys and cloud credentials from every test, fixture and child process.

    The cloud SDKs are also kept from their files in the home folder and from metadata addresses.
    """
    nowhere = str(tmp_path_factory.mktemp("credentials") / "missing")
    with pytest.MonkeyPatch.context() as patch:
        for name in filter(CREDENTIALS.fullmatch, list(os.environ)):
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("NO_GCE_CHECK", "true")
        patch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG"):
            patch.setenv(name, nowhere)
        yield


@pytest.fixture(autouse=True)
def _never_spend(_no_credentials, monkeypatch):
    """No test sees a real key, or downloads a data set."""
    for name in ("PYTEST_ADDOPTS", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TOY_KEY", "sk-toy-0123456789")
    monkeypatch.setenv("CHESSEVAL_DATA", str(DATA))


@pytest.fixture(scope="session")
def data():
    """The folder of outside data sets."""
    if not (DATA / "replies").is_dir():
        pytest.skip("needs outside data: point CHESSEVAL_DATA at it")
    return DATA


@pytest.fixture(scope="session")
def stockfish():
    try:
        return find_stockfish()
    except UsageError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def toga():
    """A second real engine."""
    return find_program("toga2") or pytest.skip("needs Toga II: apt install toga2")


@pytest.fixture(scope="session")
def local_models():
    for module in ("torch", "transformers"):
        pytest.importorskip(module, reason="needs the `local` extra")


@pytest.fixture(scope="session")
def small_model(local_models):
    try:
        hub_model.download()
    except OSError as error:
        pytest.skip(f"needs {hub_model.NAME}: {error}")
    return hub_model.NAME


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.fixture
def bench(tmp_path):
    with closing(Bench(tmp_path)) as bench:
        yield bench


@pytest.fixture
def ask(tmp_path):
    """Put one request to a model through a real broker, in this process."""
    from chesseval import Settings
    from chesseval.core.attempt import OWN_TESTS, Job
    from chesseval.core.messages import Request
    from chesseval.core.registry import Registry
    from chesseval.runner.broker import Broker

    def ask(spec, request="Your move.", trial=1):
        request = Request.of(request) if isinstance(request, str) else request
        with Broker(Registry(Settings(dir=tmp_path / "results"))) as broker:
            return broker.ask(Job(OWN_TESTS, "test", broker.add_model(spec), trial), request, 0)

    return ask
