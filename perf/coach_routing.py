"""Route the labelled questions of tests/coach/routing.tsv, as if a game were on the board.

python perf/coach_routing.py [--show]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from chesseval.coach.routing.intents import Intent
from tests.coach.routed import routed

for by_meaning in True, False:
    rows = routed(by_meaning=by_meaning)
    kinds = sum(found is due for _, due, found in rows)
    routes = sum(found.route is due.route for _, due, found in rows)
    chess = [found for _, due, found in rows if due is not Intent.OTHER]
    other = [found for _, due, found in rows if due is Intent.OTHER]
    print(
        f"{'examples' if by_meaning else 'words'}: of {len(rows)}, {kinds} of the right kind and "
        f"{routes} on the right route; declined {chess.count(Intent.OTHER)}/{len(chess)} about "
        f"chess and {other.count(Intent.OTHER)}/{len(other)} others"
    )
    for question, due, found in rows if by_meaning and "--show" in sys.argv else ():
        if found is not due:
            print(f"  {due} as {found}: {question}")
