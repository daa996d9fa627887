from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chesseval.core.errors import UsageError
from chesseval.core.spec import KEYS, parse_spec


def test_spec():
    spec = parse_spec(
        " openrouter/x-ai/grok:free, effort=high ,price_in=1.5,price_out=3,thinking=on"
    )
    assert (spec.provider, spec.model, spec.price_in) == ("openrouter", "x-ai/grok:free", 1.5)
    assert spec.thinking is True
    assert spec.name == "openrouter/x-ai/grok:free,effort=high,thinking=on"


def test_table_with_an_override():
    tables = {"deep": {"model": "anthropic/claude", "thinking": 2048, "max_tokens": 4000}}
    spec = parse_spec("deep,max_tokens=9000", tables)
    assert (spec.provider, spec.thinking_budget, spec.max_tokens) == ("anthropic", 2048, 9000)
    assert spec.name == "deep,max_tokens=9000"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "provider/model"),
        ("a/b,high", "key=value"),
        ("a/b,effort=hi", "effort must be one of high, low"),
        ("a/b,max_tokens=0", "max_tokens must be a whole number from 1"),
        ("a/b,temperature=inf", "temperature must be a number"),
        ("a/b,price_in=1", "go together"),
        ("a/b,effort=low,effort=high", "twice"),
        ("a/b,effort=low,thinking=off", "contradict"),
        ("a/b,base_url=localhost:8080", "http://"),
        ("a/b,base_url=https://me:sk-secret@host/v1", "no password"),
        ("a/b,api_key_env=sk-secret", "not a key"),
        ("a/b api_key=sk-secret", "provider/model"),
    ],
)
def test_bad_spec_names_its_cause_and_no_secret(text, message):
    with pytest.raises(UsageError, match=message) as raised:
        parse_spec(text)
    assert "sk-secret" not in str(raised.value)


@given(
    st.lists(st.tuples(st.sampled_from(sorted(KEYS)), st.text() | st.floats().map(str))), st.text()
)
def test_any_spec_is_read_or_refused(pairs, head):
    for start in ("a/b", head):
        with suppress(UsageError):
            assert parse_spec(",".join([start, *map("=".join, pairs)])).name
