"""Gradings a second of one move, in CPU time on one core, for a short reply and a reasoned one."""

from time import process_time

import chesseval
from chesseval import training

REASONING = "The knight on f6 is pinned, so after Bxf6 gxf6 the king is open. " * 15


def speed(work, count):
    began = process_time()
    for _ in range(20):
        work()
    return 20 * count / (process_time() - began)


def main():
    items = [item for item in chesseval.load("fresh") if item.form == "move"]
    records = training.best_moves(100)
    columns = {name: [record[name] for record in records] for name in records[0]}
    for label, lead_in in (("short", ""), ("1,000 characters", REASONING)):

        def grade(lead_in=lead_in):
            for item in items:
                chesseval.grade(item, f"{lead_in}\nFINAL ANSWER: {item.expected}")

        print(f"{label}: grade {speed(grade, len(items)):,.0f}")
        texts = [f"{lead_in}\nFINAL ANSWER: {answer}" for answer in columns["answer"]]
        for name in ("correct_reward", "legal_reward", "engine_reward", "format_reward"):
            reward = getattr(training, name)
            rate = speed(lambda reward=reward, texts=texts: reward(texts, **columns), len(texts))
            print(f"{label}: {name} {rate:,.0f}")


if __name__ == "__main__":
    main()
