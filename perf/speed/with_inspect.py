"""The same questions through Inspect, with its display off. Run it in Inspect's own venv."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import pattern
from inspect_ai.solver import generate


def main(questions, url, model, width):
    task = Task(json_dataset(questions), solver=generate(), scorer=pattern(r"FINAL ANSWER: (.*)"))
    [log] = eval(
        task,
        model=f"openai-api/loopback/{model}",
        model_base_url=url,
        model_args={"api_key": "none"},
        max_connections=int(width),
        display="none",
    )
    sys.exit(log.status != "success")


if __name__ == "__main__":
    main(*sys.argv[1:])
