"""A suite's items and its grader as plain functions, which call no model and store nothing."""

import argparse
import asyncio
import json
from collections.abc import Callable, Coroutine, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast

import msgspec
from msgspec.structs import replace

from chesseval.board.fen import board_of
from chesseval.core.attempt import Attempt, Call, Item, Job, Verdict
from chesseval.core.errors import UsageError, unknown
from chesseval.core.messages import Feature, Message, Reply, Request, digest
from chesseval.core.plugins import Plugins
from chesseval.core.prompting import Prompting
from chesseval.core.registry import Registry
from chesseval.core.sampling import asking_order, sample
from chesseval.core.settings import RUN_OPTIONS, Option
from chesseval.core.spec import ModelSpec
from chesseval.core.suite import Model, Suite
from chesseval.reading.rewording import reworded_message

T = TypeVar("T")

ORIGIN = "loaded_from"
"""The key of an item's metadata that names its suite and that suite's options, as JSON."""

_RUN_OPTIONS = ("sample", "limit", "seed", "scoring")
_PROMPT_KEYS = ("template", "legal_moves", "board")
"""The keys of a spec that change an item's own message. ``system`` and ``shots`` add messages."""

_analyses: dict[str, bytes] = {}
"""What suites' analyses have worked out in this process, as JSON, in the place of a store."""


def load(suite: str, **options: Any) -> list[Item]:
    """Return the items of a suite of one turn, with the prompts that a run would send.

    The options are the suite's own, such as ``board`` or ``tasks``; ``sample``, ``limit``, ``seed``
    and ``scoring``; and a spec's ``template`` and ``legal_moves``. Items that a run would skip are
    left out.

    :raises UsageError: for an unknown suite or option, or a suite of several turns.
    :raises DataUnavailable: if its data is not here.
    """
    plugins = Plugins()
    suite_type = plugins.find("suite", suite)
    own = [*_RUN_OPTIONS, *suite_type.takes_options]
    if suite_type.takes_tasks:
        own.append("tasks")
    keys = [key for key in _PROMPT_KEYS if key in suite_type.prompt_keys and key not in own]
    if strays := sorted(options.keys() - {*own, *keys}):
        raise UsageError(f"{suite}: {unknown('option', strays[0], [*own, *keys])}")
    given = {name: value for name, value in options.items() if value is not None}
    origin = origin_of(suite, {name: given[name] for name in own if name in given})
    source = _new_suite(origin)  # Its files may have changed since they were last read.
    prompting = Prompting.of({key: given[key] for key in keys if key in given})
    return [marked(_asked(item, prompting), origin) for item in _selected(source)]


def grade(item: Item, text: str, *, suite: str | None = None) -> Verdict:
    """Return the verdict of the item's suite on a finished reply, with its ``scores``.

    :param suite: is needed only for an item that :func:`load` did not give.
    """
    if not (isinstance(item, Item) and isinstance(text, str)):
        raise TypeError("grade takes an Item, and then the text of a reply")
    origin = origin_of(suite, {}) if suite else item.metadata.get(ORIGIN)
    if origin is None:
        raise UsageError(f"{item.id} is not from chesseval.load: say whose it is, with suite=")
    grader = _cached_suite(origin)

    async def attempted() -> Attempt:
        model = GivenReply(text)
        data = await grader.attempt(item, model)
        job = Job(json.loads(origin)[0], item.id, model.spec.name, 1)
        return Attempt(job, item, tuple(model.calls), data or {})

    attempt = _result_of(attempted)
    with closing(grader):  # An engine's thread would keep Python from exiting.
        analysis = grader.analyse(attempt, _recall)
    return grader.graded(attempt if analysis is None else replace(attempt, data=analysis)).verdict


def origin_of(suite: str, options: Mapping[str, Any]) -> str:
    """Spell a suite with its options, so that any process can set it up again."""

    def spelled(value: object) -> str:
        return str(value.expanduser().absolute() if isinstance(value, Path) else value)

    def texts(value: object) -> list[str]:
        is_many = isinstance(value, Iterable) and not isinstance(value, str)
        return list(map(spelled, cast(Iterable[object], value) if is_many else [value]))

    given = {name: texts(value) for name, value in options.items() if value is not False}
    return json.dumps([suite, given], sort_keys=True)


def marked(item: Item, origin: str) -> Item:
    """Return an item that says which suite grades it."""
    return replace(item, metadata=item.metadata | {ORIGIN: origin})


class GivenReply:
    """A :class:`Model` that answers one request with a text that is already there."""

    spec = ModelSpec("given", name="given")
    prompting = Prompting()
    features: frozenset[str] = frozenset(Feature) - {Feature.IMAGES}  # To draw one would be slow.
    is_agent = False

    def __init__(self, text: str) -> None:
        self._reply = Reply(text)
        self.calls: list[Call] = []

    async def ask(self, request: Request) -> Reply:
        if self.calls:
            raise UsageError("this suite asks a second time, so one reply is not enough to grade")
        self.calls.append(Call(0, self.spec.name, request, self._reply, cached=False))
        return self._reply

    def other(self, spec: str, *, name: str | None = None) -> Model:
        raise UsageError("this suite calls another model, so it can be graded only in a run")


def _new_suite(origin: str) -> Suite:
    name, given = json.loads(origin)
    plugins = Plugins()
    declared = plugins.options | RUN_OPTIONS
    values = {key: _value(key, declared[key], texts) for key, texts in given.items()}
    suite = Registry(plugins.settings_type()(**values), plugins=plugins).suite(name)
    if suite.several_calls:
        raise UsageError(f"{name} takes several calls for an item, so only a run can grade it")
    return suite


_cached_suite = lru_cache(maxsize=64)(_new_suite)


def _value(name: str, option: Option, texts: list[str]) -> Any:
    try:
        return option.value(texts)
    except (ValueError, argparse.ArgumentTypeError) as error:
        raise UsageError(f"{name} cannot be {', '.join(texts)!r}: {error}") from None


def _selected(suite: Suite) -> list[Item]:
    """Return the items that a run with the suite's settings would ask, in the suite's order."""
    items, settings = list(suite.items()), suite.settings
    sampled = sample(items, settings.sample or len(items), settings.seed)
    order = (i.id for i in asking_order(items, settings.seed) if i.id in sampled and not i.skip)
    chosen = set(islice(order, settings.limit))
    return [item for item in items if item.id in chosen]


def _asked(item: Item, prompting: Prompting) -> Item:
    """Return an item with its prompt as these keys of a spec would change it."""
    if not prompting.given:
        return item
    prompt = reworded_message(Message("user", item.prompt), item, prompting).text
    if prompting.board == "image" and item.fen:
        shown = board_of(item.data.get("shown", item.fen))
        return replace(item, prompt=prompt, data=item.data | {"picture": shown.board_fen()})
    return replace(item, prompt=prompt)


def _result_of(work: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """Run a coroutine to its end, even in a notebook, whose thread has an event loop already.

    Most never wait, and starting a loop would take longer than the grading.
    """
    with closing(work()) as coroutine, suppress(RuntimeError):
        try:
            coroutine.send(None)
        except StopIteration as end:
            return end.value  # type: ignore[no-any-return]
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, work()).result()


def _recall(key: object, work: Callable[[], Any]) -> Any:
    """Return the result of some work, which is done only once for each key."""
    name = digest(key)
    if name not in _analyses:
        _analyses[name] = msgspec.json.encode(work())
    return msgspec.json.decode(_analyses[name])
