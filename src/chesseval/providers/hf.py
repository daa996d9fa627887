"""A Hugging Face model or folder, run in this process, in batches."""

import asyncio
import threading
from collections.abc import Mapping
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.files import parse_json, read_text
from chesseval.core.messages import Feature, Reply, Request
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.spec import Count, ModelSpec
from chesseval.embeddings import LOADING

if TYPE_CHECKING:
    from chesseval.providers.generation import Generator

GATHER_SECONDS = 0.05
"""How long the first request of a batch waits for others to join it."""
BATCH_SIZE = 16
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_VERSION = 1
"""The version of the record that ``chesseval coach train`` leaves beside an adapter."""


class Weights(NamedTuple):
    """Where a model's weights are, and those of its adapter if it has one."""

    model: str
    """A name on the hub, or a folder."""
    adapter: str | None = None


class HuggingFace(Provider):
    """A Hugging Face model or folder, run in this process."""

    keys: ClassVar[Mapping[str, Any]] = {
        "adapter": str,
        "api": Literal["chat", "completions"],
        "batch_size": Count,
        "device": str,
        "dtype": Literal["float32", "float16", "bfloat16"],
        "revision": str,
    }
    features = frozenset({Feature.CHOICES})
    free = True

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if not spec.model:
            raise UsageError("name a model or a folder, as in hf/OWNER/MODEL")
        if spec.thinking_budget:
            raise UsageError("a local model takes no thinking budget: give thinking=on instead")
        self.concurrency = self.options.get("batch_size", BATCH_SIZE)
        self._waiting: list[tuple[Request, Heartbeat, asyncio.Future[Reply]]] = []
        self._batches: asyncio.Task[None] | None = None
        self._generator: Generator | None = None
        self._closing = threading.Event()

    def check(self) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise UsageError('needs torch and transformers: pip install ".[local]" in a clone')
        if self._weights.adapter and not find_spec("peft"):
            raise UsageError('an adapter needs peft: pip install ".[train]" in a clone')

    @cached_property
    def _weights(self) -> Weights:
        model, adapter = _located(self.spec.model), self.options.get("adapter")
        if Path(model, ADAPTER_CONFIG).is_file() and not Path(model, "config.json").is_file():
            if adapter:
                raise UsageError(f"{model} is an adapter itself: name the model that it adapts")
            base = _base_of(Path(model))
            if not base:
                raise UsageError(f"{model} names no base model: write hf/MODEL,adapter={model}")
            return Weights(_located(base), model)
        if adapter is None:
            return Weights(model)
        _base_of(Path(_located(adapter)))  # For its checks of the folder.
        return Weights(model, _located(adapter))

    def identity(self) -> dict[str, Any]:
        identity = super().identity()
        identity.pop("batch_size", None)
        identity.pop("device", None)
        # Training again into the same folder must not be answered from the cache.
        for key, folder in zip(("files", "adapter_files"), self._weights, strict=True):
            if folder and Path(folder).is_dir():
                files = {p.name: p.stat() for p in Path(folder).iterdir() if p.is_file()}
                identity[key] = {name: [f.st_size, f.st_mtime_ns] for name, f in files.items()}
        return identity

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, heartbeat, reply))
        if self._batches is None or self._batches.done():
            self._batches = asyncio.create_task(self._run_batches())
        return await reply

    async def aclose(self) -> None:
        self._closing.set()

    async def _run_batches(self) -> None:
        while self._waiting:
            await asyncio.sleep(GATHER_SECONDS)
            batch = self._waiting[: self.concurrency]
            del self._waiting[: self.concurrency]
            try:
                await asyncio.to_thread(self._generate, batch)
            except Exception as error:  # Out of memory, or no such model: the next would fail too.
                cause = str(error).strip().partition("\n")[0]
                doing = "run" if self._generator else "load"
                message = f"cannot {doing} the model: {type(error).__name__}: {cause}"
                for _, _, reply in batch:
                    _settle(reply, ProviderError(message, Failure.FATAL))

    def _generate(self, batch: list[tuple[Request, Heartbeat, asyncio.Future[Reply]]]) -> None:
        if self._generator is None:
            with LOADING:
                from chesseval.providers.generation import Generator

                self._generator = Generator(self.spec, self.options, *self._weights)
        requests, heartbeats, replies = zip(*batch, strict=True)
        loop = replies[0].get_loop()
        for index, result in self._generator.run(requests, self._closing):
            if isinstance(result, int):
                loop.call_soon_threadsafe(heartbeats[index], result)
            else:
                loop.call_soon_threadsafe(_settle, replies[index], result)


def _located(name: str) -> str:
    """Return the path of the folder that a name stands for, or else the name on the hub."""
    folder = Path(name).expanduser()
    return str(folder) if folder.is_dir() else name


def _base_of(adapter: Path) -> str:
    """Check an adapter's folder, and return the model that it says it was trained on."""
    for name in (ADAPTER_CONFIG, "adapter_model.safetensors"):  # peft would fall back on a pickle.
        if not (adapter / name).is_file():
            raise UsageError(f"{adapter} is not an adapter's folder: it has no {name}")
    path = adapter / "training.json"
    record = _object_in(path) if path.is_file() else {}
    if record.get("format") == "chesseval-adapter" and record.get("version") != ADAPTER_VERSION:
        raise UsageError(f"{adapter} was trained by a later chesseval: upgrade this one")
    return str(_object_in(adapter / ADAPTER_CONFIG).get("base_model_name_or_path") or "")


def _object_in(path: Path) -> dict[str, Any]:
    value = parse_json(read_text(path), path)
    if not isinstance(value, dict):
        raise UsageError(f"{path}: expected a JSON object")
    return value


def _settle(future: asyncio.Future[Reply], result: Reply | ProviderError) -> None:
    if future.done():
        return
    if isinstance(result, Reply):
        future.set_result(result)
    else:
        future.set_exception(result)
