"""Model specs: ``provider/model[,key=value…]``, or the name of a table in pyproject.toml.

A model's name also says how it reasons, whichever service passes it on.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Meta

from chesseval.core.errors import UsageError
from chesseval.core.messages import Fidelity, Value
from chesseval.core.secrets import is_secret_name
from chesseval.core.text import one_line

Count = Annotated[int, Meta(ge=1, le=2**31)]
Amount = Annotated[float, Meta(ge=0)]
Seconds = Annotated[float, Meta(gt=0)]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

PLAIN_CAP, REASONING_CAP = 8_192, 32_768
"""The ChessQA paper's caps on a reply's tokens."""

_SWITCHES = {"on": True, "true": True, "yes": True, "off": False, "false": False, "no": False}

TRANSPORT_KEYS = frozenset(
    {"cap_field", "client_cert", "headers", "rpm", "stream", "tpm"}
    | {"api_version", "profile", "project", "region"}
)
"""Keys that say how a model is reached, in any provider. They are no part of a reply's key."""

_BEFORE_A_TABLE = re.compile(r"[^,=]*=\s*(?=\{)")

_CLAUDE_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")
_SUMMARISERS = re.compile(r"gemini|(?:^|[/_.])(?:gpt-(?!oss)|o\d)")
_REASONERS = re.compile(
    r"""(?:^|[/_.])(?:gpt-(?:[5-9]|oss)|o\d(?:$|[-,]))
    | gemini-(?:2\.5|[3-9]|(?:pro|flash)-latest)
    | deepseek-(?:r\d|v[4-9]|flash|pro)
    | grok-(?:3-mini|[4-9]|code)
    | glm-(?:4\.[5-9]|[5-9])
    | kimi-k(?:2\.[5-9]|[3-9])
    | magistral | minimax-m\d | qwq | qwen3
    | thinking | reason(?:er|ing)""",
    re.VERBOSE,
)
_NON_REASONING_EDITIONS = re.compile(r"non-reasoning|-chat\b|instruct|coder|flash-lite")


class ModelSpec(Value, frozen=True):
    """A parsed ``provider/model[,key=value…]``."""

    provider: str
    model: str = ""
    name: str = ""
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: Count | None = None
    temperature: Amount | None = None
    effort: Effort | None = None
    thinking: bool | Count | None = None
    """On, off, or a budget in tokens."""
    price_in: Amount | None = None
    """US dollars for a million tokens."""
    price_out: Amount | None = None
    concurrency: Count | None = None
    retries: Annotated[int, Meta(ge=0)] = 5
    timeout: Seconds | None = None
    """The longest silence of a stream."""
    patience: Seconds = 660.0
    """Seconds to wait out rate limits while no call gets through. Gemini's can last 10 minutes."""
    extra: dict[str, Any] = {}
    """The keys that only its provider knows."""

    @property
    def reasons(self) -> bool:
        """Whether reasoning was asked for."""
        return bool(self.thinking) or self.effort not in (None, "none")

    @property
    def reasons_unasked(self) -> bool:
        """Whether the spec says nothing of reasoning, and the model is known to reason anyway."""
        return not (self.reasons or self.thinking_off) and reasons_by_default(self.model)

    @property
    def usual_cap(self) -> int:
        """The cap on a reply's tokens, unless the spec has its own ``max_tokens``."""
        return REASONING_CAP if self.reasons or self.reasons_unasked else PLAIN_CAP

    @property
    def thinking_off(self) -> bool:
        """Whether the spec says that the model must not reason."""
        return self.thinking is False or self.effort == "none"

    @property
    def thinking_budget(self) -> int | None:
        """The tokens that the spec allows for thinking, if it gives a number."""
        return None if isinstance(self.thinking, bool) else self.thinking

    @property
    def reasoning_effort(self) -> Effort | None:
        """The effort asked for. A bare ``thinking=on`` means medium, as in the ChessQA paper."""
        if self.thinking_off:
            return "none"
        return self.effort or ("medium" if self.thinking is True else None)


KEYS = frozenset(ModelSpec.__struct_fields__) - {"provider", "model", "extra"}
"""The keys of a spec that are fields of :class:`ModelSpec`."""
INCIDENTAL_KEYS = (KEYS - {"max_tokens", "temperature", "effort", "thinking"}).union(
    TRANSPORT_KEYS, {"batch_size", "device", "path"}
)
"""The keys that shape no answer: two runs that differ only in these are alike."""


def parse_spec(
    text: str,
    tables: Mapping[str, Any] | None = None,
    more: Mapping[str, Any] | None = None,
    *,
    short_name: Callable[[str, str], str] = lambda provider, model: model,
) -> ModelSpec:
    """Parse a spec, with ``more`` keys if any. Errors quote no value, which may be an API key.

    :param short_name: gives the form of a provider's model that goes into the default name.
    """
    head, *pairs = (part.strip() for part in _split(text.strip().rstrip(",")))
    keys: dict[str, Any] = {}
    try:
        if tables and head in tables:
            label = _default_name(head, "", _parse_pairs(pairs))
            head, keys = _from_table(head, tables[head])
            keys.setdefault("name", label)
        return _build(head, keys | _parse_pairs(pairs) | dict(more or {}), short_name)
    except (ValueError, RecursionError) as error:
        reason = one_line(str(error))
        model = re.split("[= ]", head)[0][:200]  # What follows may be a mistyped key's value.
        raise UsageError(f"model {model!r}: {reason}") from None


def named(spec: str, name: str) -> str:
    """Return a spec under another name, as a model needs for a second role in one attempt."""
    head, *pairs = _split(spec.strip().rstrip(", "))
    others = [pair for pair in pairs if pair.partition("=")[0].strip() != "name"]
    return ",".join([head, *others, f"name={name.replace(',', ' ')}"])


def convert(key: str, value: object, kind: Any) -> Any:
    """Return a spec's value, text or TOML, as the type that its key takes."""
    readings = [value]
    if isinstance(value, str):
        readings.append(_SWITCHES.get(value.lower(), value))
        if value.startswith("{"):
            readings.append(msgspec.json.decode(value))
    for reading in readings:
        try:
            result = msgspec.convert(reading, kind, strict=False)
        except msgspec.ValidationError:
            continue
        is_finite = not isinstance(result, float) or math.isfinite(result)
        if result is not None and is_finite:
            return result
    raise ValueError(f"{key} must be {_describe(msgspec.inspect.type_info(kind))}")


def _describe(kind: msgspec.inspect.Type) -> str:
    """Say in a user's words what values a type takes."""
    types = msgspec.inspect
    match kind:
        case types.UnionType():
            members = (member for member in kind.types if member != types.NoneType())
            return " or ".join(map(_describe, members))
        case types.LiteralType():
            return "one of " + ", ".join(map(str, kind.values))
        case types.IntType() | types.FloatType():
            noun = "a whole number" if isinstance(kind, types.IntType) else "a number"
            least = f" from {kind.ge or 0}" if kind.gt is None else f" above {kind.gt}"
            most = "" if kind.le is None else f" to {kind.le:,}"
            return noun + least + most
        case types.BoolType():
            return "on or off"
        case types.DictType():
            return "a table"
    return "text"


def _from_table(name: str, table: object) -> tuple[str, dict[str, Any]]:
    """Return the ``provider/model`` and the keys that a table of pyproject.toml gives."""
    keys = {"model": table} if isinstance(table, str) else table
    if not isinstance(keys, dict) or not isinstance(keys.get("model"), str):
        raise ValueError(f'[tool.chesseval.models.{name}] needs model = "provider/model"')
    keys = dict(keys)
    if isinstance(keys.get("tag"), dict):  # TOML reads tag.step as a table.
        keys |= {f"tag.{tag}": value for tag, value in keys.pop("tag").items()}
    head, *pairs = _split(keys.pop("model"))
    if provider := keys.pop("provider", None):
        head = f"{provider}/{head}"
    return head, keys | _parse_pairs(pairs)


def _split(text: str) -> list[str]:
    """Split a spec at its commas, but not at those inside a value that is a JSON table."""
    parts: list[str] = []
    start = 0
    while start <= len(text):
        end = start
        if table := _BEFORE_A_TABLE.match(text, start):
            with suppress(ValueError, RecursionError):
                end = json.JSONDecoder().raw_decode(text, table.end())[1]
        end = f"{text},".index(",", end)
        parts.append(text[start:end])
        start = end + 1
    return parts


def _parse_pairs(pairs: list[str]) -> dict[str, str]:
    keys: dict[str, str] = {}
    for number, pair in enumerate(pairs, 1):
        key, _, value = (part.strip() for part in pair.partition("="))
        if not key or not value:
            raise ValueError(f"setting {number} is not of the form key=value")
        if key in keys:
            raise ValueError(f"{key} is given twice")
        keys[key] = value
    return keys


def _build(head: str, keys: dict[str, Any], short_name: Callable[[str, str], str]) -> ModelSpec:
    provider, _, model = head.partition("/")
    if not re.fullmatch(r"[\w.-]+", provider) or re.search(r" \w+=", model):
        raise ValueError("a spec reads provider/model[,key=value...]")
    kinds = ModelSpec.__annotations__
    known = {key: convert(key, value, kinds[key]) for key, value in keys.items() if key in KEYS}
    extra = {key: value for key, value in keys.items() if key not in KEYS}
    known.setdefault("name", _default_name(provider, short_name(provider, model), keys))
    return _checked(ModelSpec(provider, model, extra=extra, **known))


def _default_name(provider: str, model: str, keys: dict[str, Any]) -> str:
    """Name a model by what shapes its answers, so that two settings never share a label."""
    shaping = sorted(keys.keys() - INCIDENTAL_KEYS - {"extra_body"})
    settings = (f"{key}={keys[key]}" for key in shaping if not is_secret_name(key))
    return ",".join([f"{provider}/{model}".rstrip("/"), *settings])


def _checked(spec: ModelSpec) -> ModelSpec:
    """Return the spec, unless its keys contradict each other or would record a credential."""
    if (spec.price_in is None) != (spec.price_out is None):
        raise ValueError("price_in and price_out go together")
    if spec.reasons and spec.thinking_off:
        raise ValueError("effort and thinking contradict each other")
    if spec.api_key_env and not re.fullmatch(r"[A-Za-z_]\w*", spec.api_key_env):
        raise ValueError("api_key_env takes the name of an environment variable, not a key")
    if spec.base_url:
        url = urlsplit(spec.base_url)
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("base_url must begin with http:// or https://")
        if url.username or url.query:
            raise ValueError("base_url is recorded, so it takes no password or query")
    return spec


def claude_version(model: str) -> tuple[int, int] | None:
    """Return (4, 5) for ``claude-haiku-4-5``, or None if the name has no version of Claude."""
    found = _CLAUDE_VERSION.search(model.lower())
    return (int(found[1]), int(found[2] or 0)) if found else None


def is_summarising_claude(model: str) -> bool:
    """Whether this is a Claude that never shows its raw thinking. The last to do so was 3.7."""
    version = claude_version(model)
    return version >= (4, 0) if version else "claude" in model.lower()


def claimed_fidelity(model: str) -> Fidelity:
    """Return the most that this model's trace can be."""
    summarises = is_summarising_claude(model) or _SUMMARISERS.search(model.lower())
    return Fidelity.SUMMARY if summarises else Fidelity.FULL_TEXT


def reasons_by_default(model: str) -> bool:
    """Whether the model is known to reason though a request does not ask it to."""
    if version := claude_version(model):
        return version >= (5, 0)
    name = model.lower()
    return bool(_REASONERS.search(name)) and not _NON_REASONING_EDITIONS.search(name)
