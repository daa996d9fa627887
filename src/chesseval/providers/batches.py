"""The three makers' batch APIs, over the same request bodies as their streamed calls."""

import json
from collections.abc import Callable
from typing import Any

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.provider import BatchProvider, BatchResults
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.providers import anthropic, google, openai
from chesseval.providers.failures import from_body
from chesseval.providers.remote import Json, dig

_ANTHROPIC_STATUSES = {"invalid_request_error": 400, "not_found_error": 404}
_GOOGLE_STATUSES = {3: 400, 5: 404, 7: 403, 16: 401}  # By gRPC's codes.
_OPENAI_ENDED = ("completed", "failed", "expired", "cancelled")
_GOOGLE_ENDED = ("SUCCEEDED", "FAILED", "CANCELLED", "EXPIRED")


class Anthropic(anthropic.Anthropic, BatchProvider):
    async def submit(self, requests: dict[str, Request]) -> str:
        extra = self.options.get("extra_body", {})
        with self.classifying():
            entries: list[Any] = [
                {"custom_id": key, "params": await self.body(request) | extra}
                for key, request in requests.items()
            ]
            return (await self.client.messages.batches.create(requests=entries)).id

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        results: BatchResults = {}
        with self.classifying():
            if (await self.client.messages.batches.retrieve(batch)).processing_status != "ended":
                return None
            async for line in await self.client.messages.batches.results(batch):
                key, result = line.custom_id, line.result.to_dict(mode="json", warnings=False)
                if "error" in result:
                    status = _ANTHROPIC_STATUSES.get(dig(result, "error", "error", "type"), 500)
                    results[key] = from_body(result["error"], status)
                elif "message" in result and key in requests:
                    body = await self.body(requests[key])
                    results[key] = _entry(self.read, result["message"], body)
        return results


class OpenAI(openai.OpenAI, BatchProvider):
    async def submit(self, requests: dict[str, Request]) -> str:
        extra, call = self.options.get("extra_body", {}), {"method": "POST", "url": "/v1/responses"}
        lines = (
            json.dumps({"custom_id": key, "body": self.body(request) | extra} | call) + "\n"
            for key, request in requests.items()
        )
        with self.classifying():
            upload = ("chesseval.jsonl", "".join(lines).encode())
            file = await self.client.files.create(file=upload, purpose="batch")
            batch = await self.client.batches.create(
                input_file_id=file.id, endpoint="/v1/responses", completion_window="24h"
            )
        return batch.id

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        with self.classifying():
            state = await self.client.batches.retrieve(batch)
            if state.status not in _OPENAI_ENDED:
                return None
            if state.status == "failed" and state.errors and state.errors.data:
                return dict.fromkeys(requests, from_body(state.errors.data[0].to_dict(), 500))
            # An expired batch has the replies that were made in time, and they are billed.
            files = filter(None, (state.error_file_id, state.output_file_id))
            contents = [(await self.client.files.content(file)).content for file in files]
            lines = [json.loads(line) for text in contents for line in text.splitlines() if line]
        wanted = (line for line in lines if line["custom_id"] in requests)
        return {line["custom_id"]: self._line(line, requests[line["custom_id"]]) for line in wanted}

    def _line(self, line: Json, request: Request) -> Reply | ProviderError:
        status, body = dig(line, "response", "status_code"), dig(line, "response", "body")
        if status == 200:
            return _entry(self.read, body, self.body(request))
        return from_body(line.get("error") or body, status or 500)


class Google(google.Google, BatchProvider):
    async def submit(self, requests: dict[str, Request]) -> str:
        entries: Any = []
        for key, request in requests.items():
            body = self.body(request)
            config = {k: v for k, v in body["config"].items() if not k.startswith("automatic_")}
            entries.append(
                {"contents": body["contents"], "config": config, "metadata": {"key": key}}
            )
        with self.classifying():
            return str(
                (await self.client.aio.batches.create(model=self.spec.model, src=entries)).name
            )

    async def results(self, batch: str, requests: dict[str, Request]) -> BatchResults | None:
        with self.classifying():
            job = google.plain(await self.client.aio.batches.get(name=batch))
        if not job.get("state", "").endswith(_GOOGLE_ENDED):
            return None
        entries = dig(job, "dest", "inlined_responses") or []
        # They come in the order of submission, which serves where a key is not echoed.
        in_order = list(requests) if len(entries) == len(requests) else [None] * len(entries)
        keys = [dig(e, "metadata", "key") or key for e, key in zip(entries, in_order, strict=True)]
        pairs = zip(keys, entries, strict=True)
        return {key: self._line(entry, requests[key]) for key, entry in pairs if key in requests}

    def _line(self, entry: Json, request: Request) -> Reply | ProviderError:
        if error := entry.get("error"):
            return from_body(error, _GOOGLE_STATUSES.get(error.get("code"), 500))
        return _entry(
            self.read, google.add_chunk({}, entry.get("response") or {}), self.body(request)
        )


def _entry(read: Callable[[Json, Json], Reply], response: Any, body: Json) -> Reply | ProviderError:
    """One broken entry must not lose the rest of its batch."""
    try:
        return read(response, body)
    except ProviderError as error:
        return error
    except (LookupError, TypeError, AttributeError) as error:
        return ProviderError(f"a batch entry is malformed: {error!r}", Failure.DROPPED)
