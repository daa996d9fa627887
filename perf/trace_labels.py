"""The errors in real traces, model-labelled: found by reading each trace against its board.

Each is a row of the file (from 0), a kind, and the offset of every place that repeats the error.
A move that its trace rejects, a threat and a move that follows an illegal one are not errors.
"""

HELD_OUT = [
    (110, "illegal_move", [1464]),
    (143, "illegal_move", [855, 1012]),  # Overlooked, until the checks found it.
    (158, "illegal_move", [544]),
    (164, "illegal_move", [620, 1250]),
    (173, "false_check", [491]),
    (185, "illegal_move", [1059]),
    (197, "false_check", [784]),
    (197, "phantom_piece", [799]),
    (200, "illegal_move", [478]),
    (203, "false_check", [1168]),
    (203, "false_mate", [1536]),
    (206, "illegal_move", [653]),
    (206, "phantom_piece", [400, 551, 1382, 1461, 2009, 2071]),
    (209, "illegal_move", [681]),
    (209, "illegal_move", [766]),
    (209, "false_check", [495, 841, 855, 958]),
    (212, "illegal_move", [994]),
    (212, "illegal_move", [1059]),
    (215, "illegal_move", [704, 1899, 2059, 2129]),
    (215, "illegal_move", [776, 1943]),
    (254, "illegal_move", [1460, 1553, 1904]),
    (254, "illegal_move", [1497]),
    (254, "illegal_move", [1503]),
    (254, "illegal_move", [1509, 2018, 2041, 2210, 2265, 2296, 2350, 2391, 2479]),
    (257, "illegal_move", [1301]),
]
"""Of ``game_replies.jsonl``, rows 2, 5, 8 and so on. The checks were built on the others."""

CHESSQA = [
    (1, "illegal_move", [40, 656, 773, 932, 1049]),
    (2, "illegal_move", [553, 889, 994, 1130, 1147]),
    (5, "phantom_piece", [106, 490]),
    (5, "phantom_piece", [228, 845, 1437]),
    (5, "illegal_move", [659, 829, 917, 1038, 1348]),
    (6, "phantom_piece", [166, 353]),
    (6, "illegal_move", [322, 543, 562, 841, 1265, 1315, 1521]),
    (6, "illegal_move", [437, 670, 712, 782, 1080, 1147]),
    (6, "illegal_move", [483, 1171]),
]
"""Of ``chessqa_traces.jsonl``, all rows. The checks were tuned on these."""
