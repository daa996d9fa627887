"""The three batch APIs, added to the loopback server."""

import json
from uuid import uuid4

from aiohttp import web

from tests.support import wire
from tests.support.server import Received, Server
from tests.support.wire import Fail

EXPIRED = object()
TOO_LARGE = "9999"


class BatchServer(Server):
    """``respond`` answers each entry, and may return EXPIRED. A batch ends once ``gate`` is set."""

    def __init__(self):
        super().__init__()
        self.batches = []
        self.entries = []
        self.polls = 0
        self.refuse_polls = None
        self.queue_limit = None
        """OpenAI fails a batch of more entries than this."""
        self._files = {}
        self.app.add_routes(
            [
                web.post("/v1/messages/batches", self._anthropic_create),
                web.get("/v1/messages/batches/{id}", self._anthropic_poll),
                web.get("/v1/messages/batches/{id}/results", self._anthropic_results),
                web.post("/v1/files", self._upload),
                web.get("/v1/files/{id}/content", self._download),
                web.post("/v1/batches", self._openai_create),
                web.post("/{version}/models/{model}:batchGenerateContent", self._gemini_create),
                web.get(r"/{version}/batches/{id:g\d+}", self._gemini_poll),
                web.get(r"/v1/batches/{id:\d+}", self._openai_poll),
            ]
        )

    def _create(self, model, bodies):
        turns = {}
        for key, body in bodies.items():
            self.entries.append(Received(len(self.entries), "batch", {}, body, 0))
            turns[key] = self.respond(self.entries[-1])
        self.batches.append((model, turns))
        return str(len(self.batches) - 1)

    def _poll(self, request):
        self.polls += 1
        if self.refuse_polls:
            raise self.refuse_polls()
        model, turns = self.batches[int(request.match_info["id"].lstrip("g"))]
        return model, list(turns.items())[::-1]  # Results come in any order.

    async def _anthropic_create(self, request):
        entries = (await request.json())["requests"]
        bodies = {entry["custom_id"]: entry["params"] for entry in entries}
        return web.json_response({"id": self._create(entries[0]["params"]["model"], bodies)})

    async def _anthropic_poll(self, request):
        self._poll(request)
        status = "ended" if self.gate.is_set() else "in_progress"
        return web.json_response(
            {"processing_status": status, "results_url": f"{request.url}/results"}
        )

    async def _anthropic_results(self, request):
        model, turns = self._poll(request)

        def result(turn):
            if turn is EXPIRED:
                return {"type": "expired"}
            if isinstance(turn, Fail):
                return {
                    "type": "errored",
                    "error": {"type": "error", "error": {"type": "api_error"}},
                }
            usage = {"input_tokens": turn.input_tokens, "output_tokens": turn.output_tokens}
            message = {"model": model, "stop_reason": "end_turn", "usage": usage}
            message["content"] = [{"type": "text", "text": turn.text}]
            return {"type": "succeeded", "message": message}

        return web.Response(text=_lines({"custom_id": k, "result": result(t)} for k, t in turns))

    async def _upload(self, request):
        name = f"in{len(self._files)}"
        self._files[name] = (await request.post())["file"].file.read().decode()
        return web.json_response({"id": name})

    async def _download(self, request):
        return web.Response(text=self._files[request.match_info["id"]])

    async def _openai_create(self, request):
        text = self._files[(await request.json())["input_file_id"]]
        entries = [json.loads(line) for line in text.splitlines()]
        bodies = {entry["custom_id"]: entry["body"] for entry in entries}
        if len(bodies) > (self.queue_limit or len(bodies)):
            return web.json_response({"id": f"{TOO_LARGE}{uuid4().int}"})
        return web.json_response({"id": self._create(entries[0]["body"]["model"], bodies)})

    async def _openai_poll(self, request):
        if request.match_info["id"].startswith(TOO_LARGE):
            error = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
            return web.json_response({"status": "failed", "errors": {"data": [error]}})
        model, turns = self._poll(request)
        if not self.gate.is_set():
            return web.json_response({"status": "in_progress"})
        done, failed = [], []
        for key, turn in turns:
            if turn is EXPIRED:
                failed.append({"custom_id": key, "error": {"code": "batch_expired"}})
            elif isinstance(turn, Fail):
                response = {"status_code": turn.status, "body": turn.body}
                failed.append({"custom_id": key, "response": response})
            else:
                body = wire.responses(turn, model)[1][0]["response"]
                done.append({"custom_id": key, "response": {"status_code": 200, "body": body}})
        out, errors = (f"{kind}{request.match_info['id']}" for kind in ("out", "errors"))
        self._files |= {out: _lines(done), errors: _lines(failed)}
        status = "expired" if failed else "completed"
        return web.json_response({"status": status, "output_file_id": out, "error_file_id": errors})

    async def _gemini_create(self, request):
        entries = (await request.json())["batch"]["inputConfig"]["requests"]["requests"]
        bodies = {entry["metadata"]["key"]: entry["request"] for entry in entries}
        name = f"batches/g{self._create(request.match_info['model'], bodies)}"
        return web.json_response({"name": name, "metadata": {"state": "BATCH_STATE_PENDING"}})

    async def _gemini_poll(self, request):
        model, turns = self._poll(request)
        if not self.gate.is_set():
            return web.json_response({"metadata": {"state": "BATCH_STATE_RUNNING"}})

        def result(turn):
            if turn is EXPIRED or isinstance(turn, Fail):
                return {"error": {"code": 4 if turn is EXPIRED else 13, "message": "no reply"}}
            [response] = wire.gemini(turn, model)[1]
            response["candidates"][0]["content"] = {"parts": [{"text": turn.text}]}
            return {"response": response}

        entries = [{"metadata": {"key": key}} | result(turn) for key, turn in turns]
        output = {"inlinedResponses": {"inlinedResponses": entries}}
        return web.json_response({"metadata": {"state": "BATCH_STATE_SUCCEEDED", "output": output}})


def _lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)
