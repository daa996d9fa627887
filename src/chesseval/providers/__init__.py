"""The built-in providers: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl


@hookimpl
def chesseval_providers() -> dict[str, str]:
    return {
        "anthropic": "chesseval.providers.batches:Anthropic",
        "openai": "chesseval.providers.batches:OpenAI",
        "google": "chesseval.providers.batches:Google",
        "compat": "chesseval.providers.compat:Compat",
        "openrouter": "chesseval.providers.compat:OpenRouter",
        "vercel": "chesseval.providers.compat:Vercel",
        "ollama": "chesseval.providers.compat:Ollama",
        "vllm": "chesseval.providers.compat:VLLM",
        "llamacpp": "chesseval.providers.compat:LlamaCpp",
        "hf": "chesseval.providers.hf:HuggingFace",
        "replay": "chesseval.providers.replay:Replay",
        "random": "chesseval.providers.baselines:Random",
        "stockfish": "chesseval.providers.stockfish:Stockfish",
    }
