"""A reply, as each provider's wire protocol streams it."""

import json
from dataclasses import dataclass, field

MAKERS = ["anthropic", "openai", "google"]
CHATS = [*MAKERS, "compat"]


@dataclass
class Say:
    text: str = "FINAL ANSWER: e1e8"
    thinking: str = ""
    stop: str = "done"  # or refused, or truncated: at the request's cap, unless output_tokens says
    input_tokens: int = 100
    cached_tokens: int = 0
    output_tokens: int = 20
    reasoning_tokens: int = 0
    cut: str | None = None  # "clean", "reset" or "stall" before the stop reason; "late" after it
    delay: float = 0
    hold: bool = False  # Until the server's gate is set.
    tool: tuple[str, dict] | None = None
    code: tuple[str, str] | None = None
    usage: dict = field(default_factory=dict)
    chunk: dict = field(default_factory=dict)


@dataclass
class Fail:
    status: int
    body: dict = field(default_factory=lambda: {"error": {"message": "it went wrong"}})
    headers: dict = field(default_factory=lambda: {"retry-after": "0"})


def halves(text):
    return [part for part in (text[: len(text) // 2], text[len(text) // 2 :]) if part]


def anthropic(say, model):
    """Return the events before the stop reason, and the rest."""
    fresh = say.input_tokens - say.cached_tokens
    usage = {
        "input_tokens": fresh,
        "cache_read_input_tokens": say.cached_tokens,
        "output_tokens": 1,
    }
    message = {"id": "m", "type": "message", "role": "assistant", "model": model, "content": []}
    blocks = []
    if say.thinking:
        deltas = [{"type": "thinking_delta", "thinking": part} for part in halves(say.thinking)]
        deltas.append({"type": "signature_delta", "signature": "signed"})
        blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
    if say.code:
        use = {"type": "server_tool_use", "id": "s1", "name": "bash_code_execution", "input": {}}
        blocks.append((use, [_json_delta({"command": say.code[0]})]))
        result = {"type": "bash_code_execution_result", "stdout": say.code[1], "stderr": ""}
        result |= {"return_code": 0, "content": []}
        kind = "bash_code_execution_tool_result"
        blocks.append(({"type": kind, "tool_use_id": "s1", "content": result}, []))
    deltas = [{"type": "text_delta", "text": part} for part in halves(say.text)]
    blocks.append(({"type": "text", "text": ""}, deltas))
    if say.tool:
        use = {"type": "tool_use", "id": "t1", "name": say.tool[0], "input": {}}
        blocks.append((use, [_json_delta(say.tool[1])]))
    head = [{"type": "message_start", "message": message | {"usage": usage}}]
    for index, (block, deltas) in enumerate(blocks):
        head.append({"type": "content_block_start", "index": index, "content_block": block})
        head += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        head.append({"type": "content_block_stop", "index": index})
    reasons = {"truncated": "max_tokens", "refused": "refusal", "paused": "pause_turn"}
    delta = {"stop_reason": reasons.get(say.stop, "tool_use" if say.tool else "end_turn")}
    usage = {"output_tokens": say.output_tokens}
    usage["output_tokens_details"] = {"thinking_tokens": say.reasoning_tokens}
    return head, [
        {"type": "message_delta", "delta": delta, "usage": usage},
        {"type": "message_stop"},
    ]


def _json_delta(value):
    return {"type": "input_json_delta", "partial_json": json.dumps(value)}


def _openai_usage(say, asked, answered):
    return {
        f"{asked}_tokens": say.input_tokens,
        f"{asked}_tokens_details": {"cached_tokens": say.cached_tokens},
        f"{answered}_tokens": say.output_tokens,
        f"{answered}_tokens_details": {"reasoning_tokens": say.reasoning_tokens},
    } | say.usage


def responses(say, model):
    part = {"type": "output_text", "text": say.text, "annotations": []}
    if say.stop == "refused":
        part = {"type": "refusal", "refusal": say.text}
    output = [{"type": "message", "id": "m", "role": "assistant", "content": [part]}]
    if say.thinking:
        summary = [{"type": "summary_text", "text": say.thinking}]
        output.insert(0, {"type": "reasoning", "id": "r", "summary": summary})
    if say.code:
        logs = [{"type": "logs", "logs": say.code[1]}]
        output.insert(0, {"type": "code_interpreter_call", "code": say.code[0], "outputs": logs})
    if say.tool:
        call = {"call_id": "t1", "name": say.tool[0], "arguments": json.dumps(say.tool[1])}
        output.append({"type": "function_call"} | call)
    status = "incomplete" if say.stop == "truncated" else "completed"
    response = {"id": "r", "object": "response", "model": model, "status": status, "output": output}
    response["usage"] = _openai_usage(say, "input", "output")
    if say.stop == "truncated":
        response["incomplete_details"] = {"reason": "max_output_tokens"}
    head = [{"type": "response.created", "response": {"id": "r", "status": "in_progress"}}]
    kinds = {"reasoning_summary_text": say.thinking, "output_text": say.text}
    head += [{"type": f"response.{k}.delta", "delta": p} for k in kinds for p in halves(kinds[k])]
    return head, [{"type": f"response.{status}", "response": response}]


def chat(say, model, legacy=False):
    def chunk(choice):
        return {"id": "c", "model": model, "choices": [{"index": 0} | choice]} | say.chunk

    head = [chunk({"delta": {"reasoning": part}}) for part in halves(say.thinking)]
    head += [chunk({"text": p} if legacy else {"delta": {"content": p}}) for p in halves(say.text)]
    if say.tool:
        pieces = [{"id": "t1", "function": {"name": say.tool[0]}}]
        pieces += [{"function": {"arguments": part}} for part in halves(json.dumps(say.tool[1]))]
        head += [chunk({"delta": {"tool_calls": [{"index": 0} | piece]}}) for piece in pieces]
    reasons = {"truncated": "length", "refused": "content_filter"}
    reason = reasons.get(say.stop, "tool_calls" if say.tool else "stop")
    usage = {"id": "c", "choices": [], "usage": _openai_usage(say, "prompt", "completion")}
    return head, [chunk({"finish_reason": reason}), usage]


def gemini(say, model):
    parts = [{"text": part, "thought": True} for part in halves(say.thinking)]
    if say.code:
        parts.append({"executableCode": {"language": "PYTHON", "code": say.code[0]}})
        parts.append({"codeExecutionResult": {"outcome": "OUTCOME_OK", "output": say.code[1]}})
    parts += [{"text": part} for part in halves(say.text)]
    if say.tool:
        call = {"name": say.tool[0], "args": say.tool[1]}
        parts.append({"functionCall": call, "thoughtSignature": "c2lnbmVk"})
    reasons = {"truncated": "MAX_TOKENS", "refused": "SAFETY", "paused": "CONTINUATION"}
    end = {"finishReason": reasons.get(say.stop, "STOP")}
    end |= {"continuationToken": "Z28gb24="} if say.stop == "paused" else {}
    usage = {
        "promptTokenCount": say.input_tokens,
        "cachedContentTokenCount": say.cached_tokens,
        "candidatesTokenCount": say.output_tokens - say.reasoning_tokens,
        "thoughtsTokenCount": say.reasoning_tokens,
    }
    head = [{"candidates": [{"content": {"role": "model", "parts": [part]}}]} for part in parts]
    return head, [{"candidates": [end], "usageMetadata": usage, "modelVersion": model}]
