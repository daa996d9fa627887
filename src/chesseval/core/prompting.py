"""The keys of any model's spec that change how it is asked, or only label it."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

from chesseval.core.errors import UsageError, unknown
from chesseval.core.files import read_text
from chesseval.core.messages import Value
from chesseval.core.spec import convert

TAG = "tag."
TEXT_KEYS = ("system", "template")
TEMPLATE_FIELDS = (
    *("prompt", "question", "fen", "board", "diagram", "side", "legal_moves", "moves"),
    *("options", "task_type", "category"),
)
MAX_PROMPT = 1_000_000
"""Characters in a system prompt or a template."""

# Any other brace is text, so that a template can show JSON as it is.
_FIELD = re.compile(r"\{\{(?P<escaped>\w+)\}\}|\{(?P<name>[^\W\d]\w*)\}")


class Prompting(Value, frozen=True):
    """How a model's spec changes the prompts of a suite. What is not set stays the suite's."""

    system: str | None = None
    template: str | None = None
    shots: Annotated[int, Meta(ge=0, le=100)] = 0
    legal_moves: bool | None = None
    board: Literal["fen", "diagram", "words", "image"] | None = None

    @classmethod
    def of(cls, keys: Mapping[str, Any]) -> Self:
        """Read the keys of a spec that are its own, or raise :class:`UsageError`."""
        prompting = cls(
            **{key: _value(key, value) for key, value in keys.items() if key in PROMPT_KEYS}
        )
        if prompting.template is not None:
            _check_fields(prompting.fields)
        return prompting

    @property
    def given(self) -> dict[str, Any]:
        """The keys that are set, with the text of any file."""
        return dict(msgspec.to_builtins(self))

    @property
    def fields(self) -> set[str]:
        """The names that the template uses."""
        return {field["name"] for field in _FIELD.finditer(self.template or "") if field["name"]}

    @property
    def keeps_usual_prompt(self) -> bool:
        """Whether the suite's own prompt is sent, alone or inside the template."""
        return not self.template or "prompt" in self.fields

    def filled(self, fields: Mapping[str, str]) -> str:
        """Return the template with an item's fields in it, or else the item's usual prompt."""

        def replacement(field: re.Match[str]) -> str:
            if field["escaped"]:
                return "{" + field["escaped"] + "}"
            return fields.get(field["name"], "")

        return _FIELD.sub(replacement, self.template or "{prompt}")


PROMPT_KEYS = frozenset(Prompting.__struct_fields__)
GENERAL_KEYS = PROMPT_KEYS | {"revision", f"{TAG}NAME"}
"""What any spec may have beside the fields of ``ModelSpec``. A provider's own key comes first."""


def is_general(key: str) -> bool:
    """Whether any spec may have this key, whatever its provider."""
    return key in GENERAL_KEYS or (key.startswith(TAG) and key != TAG)


def _check_fields(used: set[str]) -> None:
    """Refuse a template that uses an unknown field, or none at all."""
    if strays := sorted(used - set(TEMPLATE_FIELDS)):
        error = unknown("field", strays[0], TEMPLATE_FIELDS)
        doubled = "{{" + strays[0] + "}}"
        raise UsageError(f"template: {error}. Doubled braces are text: {doubled}")
    if not used:
        fields = ", ".join(f"{{{name}}}" for name in TEMPLATE_FIELDS)
        raise UsageError(f"template: it needs one of the item's fields: {fields}")


def _value(key: str, value: object) -> Any:
    if key in TEXT_KEYS:
        return _text(key, value)
    try:
        return convert(key, value, Prompting.__annotations__[key])
    except (ValueError, RecursionError) as error:
        raise UsageError(str(error)) from None


def _text(key: str, value: object) -> str:
    """Return a key's text, which ``@FILE`` reads from a file."""
    if not isinstance(value, str):
        raise UsageError(f"{key} must be text, or @FILE")
    try:
        text = read_text(Path(value[1:]).expanduser()).strip() if value.startswith("@") else value
    except UsageError as error:
        raise UsageError(f"{key}: {error}. Give its text, or @ and a text file") from None
    if not 0 < len(text) <= MAX_PROMPT:
        raise UsageError(f"{key} must have from 1 to {MAX_PROMPT:,} characters")
    return text
