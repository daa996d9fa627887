import json

import pytest

from chesseval import Reply, Stop
from chesseval.coach.notes import Passage
from chesseval.coach.tutor_suite.judge import read_claims
from chesseval.toolkit import Unusable

ANSWER = "A **pinned** piece can’t move [1]. Knights pin best."
PASSAGES = [
    Passage("The pin", "a.md", "A pinned piece can't leave\nthe line."),
    Passage("Knights", "b.md", "Only bishops, rooks and queens can pin."),
]


def reply(*marks):
    claims = [dict(zip(("claim", "quote", "supported"), mark, strict=True)) for mark in marks]
    return Reply(json.dumps({"claims": claims}))


@pytest.mark.parametrize(
    ("quote", "supported", "support"),
    [
        ("a pinned piece can’t leave the line", True, "supported"),
        ("A pinned piece can't leave the line.", False, "unsupported"),
        ("A pinned piece can leave the line.", True, "unverified"),
        ("leave the line. Knights: Only bishops", True, "unverified"),
        ("Knights pin best.", True, "unverified"),
        ("pinned", True, "unverified"),
        (None, True, "unverified"),
    ],
)
def test_support_needs_a_quote_from_one_passage(quote, supported, support):
    judged = reply(("A pinned piece can't move.", quote, supported))
    assert [claim.support for claim in read_claims(judged, ANSWER, PASSAGES).claims] == [support]


def test_a_claim_counts_once_whatever_surrounds_the_json():
    text = reply(("Knights pin best.", "", False), ("knights pin best", "", False)).text
    judged = Reply(f"<think>hm</think>Here:\n```json\n{text}\n```")
    assert len(read_claims(judged, ANSWER, PASSAGES).claims) == 1


@pytest.mark.parametrize(
    ("judged", "words"),
    [
        (Reply("All good."), "not the JSON"),
        (Reply('{"claims": ["Knights pin best."]}'), "not the JSON"),
        (Reply('{"claims": [{"claim": "\\ud83d", "supported": false}]}'), "not"),
        (Reply('{"claims": []}', Stop.TRUNCATED), "truncated"),
        (reply(("Bishops can pin.", "rooks and queens can pin", True)), "not in the answer"),
        (reply((" ", "", False)), "not in the answer"),
        (reply(("Knights pin best", "", False), ("Knights pin best", "", True)), "both ways"),
    ],
)
def test_an_unusable_reply_is_the_judges_failure(judged, words):
    with pytest.raises(Unusable, match=words):
        read_claims(judged, ANSWER, PASSAGES)
