"""The built-in providers: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.plugins import hookimpl


@hookimpl
def chesseval_providers() -> dict[str, str]:
    return {
        "anthropic": "chesseval.providers.anthropic:Anthropic",
        "openai": "chesseval.providers.openai:OpenAI",
        "google": "chesseval.providers.google:Google",
        "bedrock": "chesseval.providers.clouds:Bedrock",
        "vertex": "chesseval.providers.clouds:Vertex",
        "azure": "chesseval.providers.clouds:Azure",
        "compat": "chesseval.providers.compat:Compat",
        "deepseek": "chesseval.providers.compat:DeepSeek",
        "xai": "chesseval.providers.compat:XAI",
        "mistral": "chesseval.providers.compat:Mistral",
        "groq": "chesseval.providers.compat:Groq",
        "together": "chesseval.providers.compat:Together",
        "openrouter": "chesseval.providers.compat:OpenRouter",
        "vercel": "chesseval.providers.compat:Vercel",
        "ollama": "chesseval.providers.compat:Ollama",
        "vllm": "chesseval.providers.compat:VLLM",
        "llamacpp": "chesseval.providers.compat:LlamaCpp",
        "hf": "chesseval.providers.hf:HuggingFace",
        "replay": "chesseval.providers.replay:Replay",
        "random": "chesseval.providers.baselines:Random",
        "stockfish": "chesseval.providers.stockfish:Stockfish",
        "uci": "chesseval.providers.uci:Uci",
    }
