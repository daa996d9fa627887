import pytest

from chesseval import UsageError
from chesseval.coach.index.players import Roster, group, keys, same_player

SAME = [
    ("Carlsen,M", "Carlsen, Magnus", "Magnus Carlsen", "MagnusCarlsen", "magnuscarlsen"),
    ("Gukesh,D", "Gukesh D", "D. Gukesh", "Gukesh Dommaraju", "GM Dommaraju Gukesh"),
    ("Nakamura,Hi", "Hikaru Nakamura", "Hikaru", "NAKAMURA, H."),
    ("Réti, Richard", "Richard Reti", "Re\u0301ti,R", "RichardReti"),
    ("Vachier Lagrave,M", "Maxime Vachier-Lagrave", "Vachier-Lagrave, Maxime"),
    ("Ding Liren", "Ding, Liren", "Liren Ding", "dingliren"),
    ("Fedoseev,Vl3", "Vladimir Fedoseev"),
    ("Niemann, Hans Moke", "Hans Niemann"),
    ("Карпов, Анатолий", "Анатолий Карпов"),
]
DIFFERENT = [
    ("Carlsen,M", "Carlsen, Henrik"),
    ("Carlsen,M", "Carlsen, Martin"),
    ("Carlsen,M", "Carlsen"),
    ("Van Foreest,Jorden", "Van Foreest,Lucas"),
    ("Kovalev,De", "Kovalev,Vl"),
    ("Wang, Yu", "Wang Yue"),
    ("Rossi, Daniel", "Rossi, Daniela"),
    ("Tan,Ju2", "Tan,Ju"),
    ("Le Quang Liem", "Le Quang Long"),
    ("Erigaisi,Arjun", "Arjun,Kalyan"),
    ("opponent3", "opponent30"),
    ("big_dog", "bigdog"),
    ("Stockfish 1", "Stockfish 17"),
    ("?", "?"),
    ("NN", "NN"),
]
NAMES = ["Carlsen,M", "Nakamura,Hi", "Gukesh,D", "Erigaisi,Arjun", "So,W", "King,D", "Petrov,N"]
NAMES += ["Carlsen, Henrik", "Tang,Andrew", "Tang,Austin", "Tal, Mikhail", "chess_kid9", "Arjun,K"]
ROSTER = Roster([[name] for name in NAMES])


@pytest.mark.parametrize("names", SAME, ids=lambda names: names[0])
def test_spellings_of_one_player(names):
    assert all(same_player(a, b) and keys(a) & keys(b) for a in names for b in names)
    assert group(names) == [list(names)]


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_different_players(a, b):
    assert not same_player(a, b)
    assert not same_player(b, a)


def test_initial_that_fits_two_players_joins_neither():
    names = ["Tang,A", "Tang, Andrew", "Andrew Tang", "Tang, Austin"]
    assert group(names[:3]) == [names[:3]]
    assert group(names) == [["Tang,A"], ["Tang, Andrew", "Andrew Tang"], ["Tang, Austin"]]


@pytest.mark.parametrize(
    ("question", "player"),
    [
        ("How can I play like Magnus here?", "Carlsen,M"),
        ("a move in carlsen’s style please", "Carlsen,M"),
        ("What would Henrik Carlsen do?", "Carlsen, Henrik"),
        ("what would hikaru play", "Nakamura,Hi"),
        ("I lost to Carlsen. What would Gukesh have done?", "Gukesh,D"),
        ("Play as Arjun", "Erigaisi,Arjun"),
        ("In the style of Wesley So, please", "So,W"),
        ("Give me a Tal-like move", "Tal, Mikhail"),
        ("play like tal", "Tal, Mikhail"),
        ("play like chess_kid9", "chess_kid9"),
        ("What would Andrew Tang play?", "Tang,Andrew"),
        ("Carlsen, Magnus", "Carlsen,M"),
        ("so,w", "So,W"),
        ("What would Tang play?", None),
        ("What would Judit Polgar play?", None),
        ("Play like Ingrid Carlsen", None),
        ("A move in Ingrid Carlsen's style", None),
        ("why does the king's knight do that", None),
        ("So what would White play?", None),
        ("So, What would be best?", None),
        ("Why does the King's pawn move like so?", None),
        ("Does King D2 work?", None),
        ("Is Petrov's Defence sound?", None),
        ("", None),
    ],
)
def test_player_in_a_question(question, player):
    number = ROSTER.named_in(question)
    assert (None if number is None else NAMES[number]) == player


def test_every_player_is_found_by_the_name_that_is_shown():
    assert [ROSTER.find(name) for name in NAMES] == list(range(len(NAMES)))
    assert [ROSTER.named_in(name) for name in NAMES] == list(range(len(NAMES)))


def test_unclear_name_is_refused_with_the_choices():
    with pytest.raises(UsageError, match=r"could be any of: Tang,Andrew; Tang,Austin$"):
        ROSTER.find("Tang")
    with pytest.raises(UsageError, match="'Capablanca' is not among the players: Carlsen,M; "):
        ROSTER.find("Capablanca")
