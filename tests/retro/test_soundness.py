"""A small share of ``perf/retro_soundness.py``: what was played is never refuted."""

from itertools import islice

import pytest

from tests.support import soundness


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1000, 1004))
def test_random_games(seed):
    assert list(soundness.failures(soundness.random_game(seed))) == []


def test_grandmaster_games(data):
    for game in islice(soundness.grandmaster_games(data), 4):
        assert list(soundness.failures(game)) == []


def test_published_games(data):
    games = list(soundness.published_games(data))[::8]
    assert sum(game.ply() for game in games) > 400
    assert [failure for game in games for failure in soundness.failures(game)] == []
