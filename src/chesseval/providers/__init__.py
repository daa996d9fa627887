"""The built-in providers: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl
from chesseval.core.provider import Provider
from chesseval.providers import anthropic, baselines, compat, google, hf, openai, replay


@hookimpl
def chesseval_providers() -> dict[str, type[Provider]]:
    return {
        "anthropic": anthropic.Anthropic,
        "openai": openai.OpenAI,
        "google": google.Google,
        "compat": compat.Compat,
        "openrouter": compat.OpenRouter,
        "vercel": compat.Vercel,
        "ollama": compat.Ollama,
        "vllm": compat.VLLM,
        "llamacpp": compat.LlamaCpp,
        "hf": hf.HuggingFace,
        "replay": replay.Replay,
        "random": baselines.Random,
        "stockfish": baselines.Stockfish,
    }
