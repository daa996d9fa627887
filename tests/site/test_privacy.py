import pytest

from chesseval.core.plugins import Plugins
from chesseval.site.privacy import public, public_spec


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("hf//home/me/models/tiny,max_tokens=9", "hf/…/tiny,max_tokens=9"),
        ("hf/../me/tiny", "hf/…/tiny"),
        ("no file '~/work/a.jsonl'", "no file '…/a.jsonl'"),
        ("no file '/Users/Ann Lee/work/a.jsonl'", "no file '…/a.jsonl'"),
        (r"C:\Users\Ann Lee\a.jsonl is gone", "…/a.jsonl is gone"),
        ("refused by https://gpu.internal:8000/v1, twice", "refused by [address], twice"),
    ],
)
def test_paths_and_addresses_go(text, shown):
    assert public(text) == shown


@pytest.mark.parametrize(
    "text",
    ["openrouter/anthropic/claude-4.5", "8/8/4k3/8/8/8/4P3/4K3 w", "1/2-1/2, 3/4", "a / b / c"],
)
def test_names_positions_and_counts_stay(text):
    assert public(text) == text


def test_a_spec_keeps_what_shapes_answers():
    spec = {"provider": "compat", "base_url": "http://x", "api_key_env": "KEY", "max_tokens": 9}
    spec["extra"] = {"path": "bin/engine", "extra_body": {"top_k": 4, "access_token": "abc"}}
    assert public_spec(spec, Plugins()) == {
        "provider": "compat",
        "max_tokens": 9,
        "extra_body": {"top_k": 4, "access_token": "[hidden]"},
    }
    assert (
        public_spec({"provider": "replay", "model": "me/runs/a.jsonl"}, Plugins())["model"] == "a"
    )
