"""Small benchmarks whose responses spell out their own labels, so that a test's judge can be right."""

import json
import re
from pathlib import Path

TYPES = ("Single_Turn", "Multi_Turn", "System_Prompt")


def instruction(id="a", labels=((1, 1), (1, 0)), **fields):
    return {
        "id": id,
        "messages": [{"role": "user", "content": f"Task {id}"}],
        "constraints": [{"text": f"Rule {at + 1}"} for at in range(len(labels[0]))],
        "responses": [
            {"id": f"r{at}", "text": f"Answer {id}/r{at} marks={''.join(map(str, row))}", "labels": list(row)}
            for at, row in enumerate(labels)
        ],
    } | fields


def instructions(count, labels=((1, 1), (1, 0))):
    return [instruction(f"i{at}", labels, type=TYPES[at % 3]) for at in range(count)]


def write_benchmark(rows, path="bench.jsonl"):
    Path(path).write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return str(path)


def marks_in(text):
    """The labels of each response that `text` shows."""
    return [[mark == "1" for mark in marks] for marks in re.findall(r"marks=([01]+)", text)]
