"""The built-in providers: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl
from chesseval.core.provider import Provider
from chesseval.providers import baselines, batches, compat, hf, replay, stockfish


@hookimpl
def chesseval_providers() -> dict[str, type[Provider]]:
    return {
        "anthropic": batches.Anthropic,
        "openai": batches.OpenAI,
        "google": batches.Google,
        "compat": compat.Compat,
        "openrouter": compat.OpenRouter,
        "vercel": compat.Vercel,
        "ollama": compat.Ollama,
        "vllm": compat.VLLM,
        "llamacpp": compat.LlamaCpp,
        "hf": hf.HuggingFace,
        "replay": replay.Replay,
        "random": baselines.Random,
        "stockfish": stockfish.Stockfish,
    }
