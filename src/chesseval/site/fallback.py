"""Keep a fault in one suite's presenter from costing the whole site."""

from collections.abc import Callable, Mapping
from types import NoneType
from typing import Any, TypeVar

import msgspec

from chesseval.core.attempt import Attempt, Result
from chesseval.core.errors import UsageError
from chesseval.core.plugins import Plugins, resolve
from chesseval.core.text import describe_error
from chesseval.site.pages import AttemptView, ItemView, ShownText
from chesseval.site.presenter import Presenter
from chesseval.traces.check.findings import AttemptCheck

T = TypeVar("T")


class FallbackPresenter(Presenter):
    """A suite's presenter. Where that fails, it warns and gives what the general one does."""

    def __init__(self, suite: str, presenter: object, plugins: Plugins) -> None:
        self._suite, self._plugins = suite, plugins
        self._general = self._own = Presenter()
        try:
            self._own = (resolve(presenter) or Presenter)()
        except Exception as error:
            reason = error if isinstance(error, UsageError) else describe_error(error)
            plugins.warn(f"{suite} gets the general pages: {reason}")
        self.module = type(self._own).__module__
        self.success = self._ask("success", lambda own: own.success, str)
        self.map_title = self._ask("map_title", lambda own: own.map_title, str)
        self.figure_title = self._ask("figure_title", lambda own: own.figure_title, str)
        self.lists_moves = self._ask("lists_moves", lambda own: bool(own.lists_moves), bool)

    def page_of(self, result: Result) -> str:
        return self._ask("page_of", lambda own: own.page_of(result), str)

    def outcome(self, result: Result) -> str:
        return self._ask("outcome", lambda own: own.outcome(result), str)

    def columns(self, result: Result) -> dict[str, str]:
        return self._ask(
            "columns", lambda own: msgspec.convert(own.columns(result), dict[str, str]), dict
        )

    def record(self, results: list[Result]) -> str | None:
        return self._ask("record", lambda own: own.record(results), str, NoneType)

    def figure(self, results: Mapping[str, list[Result]]) -> str | None:
        return self._ask("figure", lambda own: own.figure(results), str, NoneType)

    def item_view(self, attempt: Attempt) -> ItemView:
        return self._ask("item_view", lambda own: own.item_view(attempt), ItemView)

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        def with_readable_texts(own: Presenter) -> AttemptView:
            view = own.attempt_view(attempt, checks)
            if isinstance(view, AttemptView):  # The search and the examples go through its texts.
                view.texts = msgspec.convert(msgspec.to_builtins(view.texts), list[ShownText])
            return view

        return self._ask("attempt_view", with_readable_texts, AttemptView)

    def _ask(self, member: str, ask: Callable[[Presenter], T], *types: type[Any]) -> T:
        """Return the suite's own answer if it is of one of these types, or else the general one."""
        try:
            answer = ask(self._own)
            msgspec.json.encode(answer)  # What cannot be written would fail far from its cause.
        except Exception as error:
            self._warn(member, describe_error(error))
        else:
            if isinstance(answer, types):
                return answer
            self._warn(member, f"it gave {type(answer).__name__}, not {types[0].__name__}")
        return ask(self._general)

    def _warn(self, member: str, reason: str) -> None:
        """Warn of a member once, though its error may differ on each of thousands of items."""
        failed = f"{self._suite} gets the general pages where its presenter's {member} fails"
        if not any(warning.startswith(failed) for warning in self._plugins.warnings):
            self._plugins.warn(f"{failed}: {reason}")
