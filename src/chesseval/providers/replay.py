"""Recorded replies: a ChessQA harness's result file, or lines of ``{"item", "response"}``."""

import hashlib
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Outcome
from chesseval.core.errors import ProviderError, UsageError
from chesseval.core.files import read_json_lines
from chesseval.core.messages import (
    FREE,
    Cost,
    Feature,
    Fidelity,
    Reply,
    Request,
    ServerFault,
    Stop,
    Usage,
    digest,
)
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.spec import PLAIN_CAP, Count, ModelSpec, claimed_fidelity
from chesseval.core.text import one_line, well_formed
from chesseval.providers.fields import dig, read_usage

AT_THE_CAP = 0.999
"""Recordings have no stop reason, and providers stop a few tokens short of the cap."""
FORMAT = 1
"""The version of exported lines that can be read."""

Tokens = Annotated[int, msgspec.Meta(ge=0, le=2**31)]
Figure = Annotated[float, msgspec.Meta(ge=0, le=1e12)]


class RecordedLine(msgspec.Struct):
    """A line of a plain recording: an item and the reply to it."""

    item: str
    response: str | None
    thinking: str | None = None
    output_tokens: Tokens | None = None
    trial: int | None = None
    stop: Stop | None = None
    error: Any = None


class Exported(msgspec.Struct):
    """What ``chesseval export`` adds to a line, so that its verdict comes out the same."""

    format: int
    trial: int
    outcome: Outcome
    stop: Stop | None
    max_tokens: Count | None
    fidelity: Fidelity
    series: str = ""
    """The same in all the lines of one model and variant."""
    stop_detail: str = ""
    cost_source: str | None = None


class Inference(msgspec.Struct):
    """What ChessQA's harness records of one call."""

    response: str | None
    prompt: str | None = None
    thinking_content: str | None = None
    thinking_source: str | None = None
    usage: dict[str, Any] | None = None
    latency_ms: Figure | None = None
    provider_meta: Any = None
    raw_message: Any = None
    error: Any = None
    chesseval: Exported | None = None


class HarnessLine(msgspec.Struct):
    """A line of a result file of ChessQA's harness."""

    task_id: str
    inference: Inference


class Recording(NamedTuple):
    """One recorded reply, or the failure that was recorded in its place."""

    reply: Reply
    stop: Stop | None = None
    prompt: str | None = None
    failure: str | None = None
    """Why the recorded call failed, if it did."""
    cap: int | None = None


class Replay(Provider):
    """Answers from a file of recorded replies, and makes no call."""

    features = frozenset({Feature.IMAGES, Feature.SCHEMA, Feature.HOSTED_CODE, Feature.CHOICES})
    breaker = False  # A recorded failure says nothing of the next line.

    @classmethod
    def short_name(cls, model: str) -> str:
        """Return the file's own name. Its folders are private, and would match ``-k`` by chance."""
        return PureWindowsPath(model).name.removesuffix(".jsonl")

    def __init__(self, spec: ModelSpec) -> None:
        if not spec.model:
            raise UsageError("name a file, as in replay/results.jsonl")
        self._path = Path(spec.model).expanduser().absolute()
        self._recordings: dict[tuple[str, int | None], Recording] = {}
        self._exported: set[str] = set()
        for number, row in read_json_lines(self._path):
            try:
                self._add(*self._read(well_formed(row, "?")))
            except (ValueError, RecursionError) as error:
                raise UsageError(f"{self._path}:{number}: {one_line(str(error))}") from None
        if not self._recordings:
            raise UsageError(
                f"{self._path}: the file holds no replies: each line needs an item and a response"
            )
        if len(self._exported) > 1:
            raise UsageError(f"{self._path}: the file holds several models or variants: export one")
        if self._exported:
            self._renumber()
        super().__init__(self._as_recorded(spec))

    @property
    def paid(self) -> bool:
        return False

    def identity(self) -> dict[str, Any]:
        with self._path.open("rb") as file:
            return {"provider": "replay", "sha256": hashlib.file_digest(file, "sha256").hexdigest()}

    def fault_in(self, reply: Reply, request: Request) -> ServerFault | None:
        recording = self._find(request.hint.item, request.hint.trial)
        if recording and recording.failure:
            return ServerFault("the recorded call failed", recording.failure, lasting=True)
        return None

    def covers(self, item: str, trial: int) -> bool:
        return self._find(item, trial) is not None

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        recording = self._find(request.hint.item, request.hint.trial)
        if recording is None:
            raise ProviderError(f"{self._path.name} has no reply to this question")
        reply = recording.reply
        if recording.failure:
            raise ProviderError(f"the recorded call failed: {recording.failure}")
        if recording.prompt not in (None, request.messages[-1].text):
            reply = replace(reply, warnings=("recorded for another prompt variant",))
        if request.hint.trial > 1 and recording is self._find(request.hint.item, 1):
            reply = replace(reply, warnings=(*reply.warnings, "a copy of trial 1, not a new trial"))
        cap = request.max_tokens
        capped = cap and (reply.usage.output or 0) >= AT_THE_CAP * cap
        stop = recording.stop or (Stop.TRUNCATED if capped else Stop.DONE)
        return replace(reply, stop=stop, replayed=True)

    def _as_recorded(self, spec: ModelSpec) -> ModelSpec:
        """Give the spec the recording's token cap, unless it has its own."""
        recordings = self._recordings.values()
        cap = max((recording.cap for recording in recordings if recording.cap), default=None)
        cut_at = {recording.cap for recording in recordings if recording.stop is Stop.TRUNCATED}
        if cut_at - {cap, None} and not spec.max_tokens:
            raise UsageError(f"{self._path}: the lines have several token caps: give max_tokens=")
        if cap or spec.max_tokens:
            return replace(spec, max_tokens=spec.max_tokens or cap)
        if "-thinking" in self._path.name and spec.thinking is None and spec.effort is None:
            return replace(spec, thinking=True)  # The harnesses record the larger cap only thus.
        # Without that mark they used the smaller cap, whichever model the file is named after.
        return replace(spec, max_tokens=PLAIN_CAP) if spec.reasons_unasked else spec

    def _find(self, item: str, trial: int) -> Recording | None:
        return self._recordings.get((item, trial)) or self._recordings.get((item, None))

    def _renumber(self) -> None:
        """Let the file of a single later trial be read as a run of its own."""
        trials = {trial for _, trial in self._recordings}
        if len(trials) == 1 and None not in trials:
            self._recordings = {(item, 1): found for (item, _), found in self._recordings.items()}

    def _add(self, key: tuple[str, int | None], recording: Recording) -> None:
        # A resumed run appends its second try, so the last line wins, unless it failed.
        if key not in self._recordings or not recording.failure:
            self._recordings[key] = recording

    def _read(self, row: dict[str, Any]) -> tuple[tuple[str, int | None], Recording]:
        """Return a line's item and trial, and its recording. A trial of None stands for all."""
        if "inference" in row:
            _check_version(dig(row, "inference", "chesseval", "format"))
            record = msgspec.convert(row, HarnessLine, strict=False)
            recording = self._from_harness(record.inference)
            exported = record.inference.chesseval
            if exported is None:
                return (record.task_id, None), recording
            self._exported.add(exported.series)
            return (record.task_id, exported.trial), _restored(recording, exported)
        if is_exported := {"format", "fingerprint", "settings"} <= row.keys():
            _check_version(row["format"])
        line = msgspec.convert(row, RecordedLine, strict=False)
        text, usage = line.response or "", Usage(output=line.output_tokens)
        fidelity = claimed_fidelity(self._path.name)  # Only the name can say whose trace this is.
        reply = Reply(text, usage=usage, trace=line.thinking or "", fidelity=fidelity)
        failure = _failure(reply, line.response, line.error)
        recording = Recording(reply, line.stop, failure=None if line.stop else failure)
        if is_exported:
            series = digest(row.get("model"), row.get("suite"), row["settings"])
            self._exported.add(series)
            recording = _restored(recording, msgspec.convert(row, Exported))
        return (line.item, line.trial), recording

    def _from_harness(self, inference: Inference) -> Recording:
        cost = msgspec.convert(dig(inference.usage, "cost"), Figure | None, strict=False)
        routing = dig(inference.raw_message, "provider_metadata", "gateway", "routing")
        model = str(dig(inference.provider_meta, "model") or "")
        summary = inference.thinking_source == "summary"
        reply = Reply(
            text=inference.response or "",
            trace=inference.thinking_content or "",
            fidelity=Fidelity.SUMMARY if summary else claimed_fidelity(model or self._path.name),
            usage=read_usage(inference.usage, "prompt", "completion"),
            # The harnesses write 0 where the provider reported no cost.
            cost=Cost(cost, "reported") if cost else Cost(),
            latency=(inference.latency_ms or 0) / 1000,
            served_model=model,
            served_by=str(dig(routing, "finalProvider") or ""),
        )
        failure = _failure(reply, inference.response, inference.error)
        return Recording(reply, prompt=inference.prompt, failure=failure)


def _failure(reply: Reply, response: str | None, error: object) -> str | None:
    """Return why a recorded call failed, if the line shows that the model never had its say."""
    if error and not response:
        return str(error)
    if reply.usage.output or reply.trace:
        return None
    if response is None or (response == "" and reply.usage.output == 0):
        return "it has no response"
    return response if response.startswith("ERROR:") else None


def _check_version(version: object) -> None:
    if version not in (None, FORMAT):
        raise ValueError(f"this chesseval reads exports of format {FORMAT}, not {version!r}")


def _restored(recording: Recording, exported: Exported) -> Recording:
    """Return a recording with what an export added to its line."""
    reply = replace(recording.reply, stop_detail=exported.stop_detail, fidelity=exported.fidelity)
    if exported.cost_source == "free":
        reply = replace(reply, cost=FREE)
    elif exported.cost_source == "computed" and reply.cost.usd:
        reply = replace(reply, cost=Cost(reply.cost.usd, "computed"))
    failed = exported.outcome is Outcome.ERROR
    failure = (recording.failure or "it was exported as an error") if failed else None
    return Recording(reply, exported.stop, recording.prompt, failure, exported.max_tokens)
