"""Comparison logs, written in other people's layouts."""

import csv
import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pyarrow
from pyarrow import parquet

VERDICTS = {2: "A>>B", 1: "A>B", 0: "A=B", -1: "B>A", -2: "B>>A"}


def write(name, rows):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
    else:
        path.write_text(json.dumps(rows) if path.suffix == ".json" else "\n".join(map(json.dumps, rows)))
    return path


def judgement(prompt, a, b, margin, judge="j", **more):
    first, second = sorted([a, b])
    winner, loser = (a, b) if (margin or 0) >= 0 else (b, a)
    return {
        "uid": f"{prompt}_{first}_{second}".replace("/", "_"),
        "order_randomized": "original" if a == first else "swapped",
        "model_a_in_prompt": a,
        "model_b_in_prompt": b,
        "extracted_verdict": VERDICTS.get(margin, "INVALID"),
        "final_verdict": "INVALID" if margin is None else winner + ["=", ">", ">>"][abs(margin)] + loser,
        "judge_model": judge,
    } | more


def votes(*games):
    """Each game is (model_a, model_b, winner, times)."""
    rows = [{"model_a": a, "model_b": b, "winner": winner} for a, b, winner, times in games for _ in range(times)]
    return [{"prompt_id": at} | row for at, row in enumerate(rows)]


def planted(strengths, prompts, seed=0):
    """(prompt, a, b, margin) for all pairs. Gumbel noise makes the wins follow Bradley-Terry exactly."""
    rng = np.random.default_rng(seed)
    for prompt in range(prompts):
        quality = {name: strength + rng.gumbel() for name, strength in strengths.items()}
        for pair in combinations(strengths, 2):
            a, b = pair if rng.random() < 0.5 else pair[::-1]
            gap = quality[a] - quality[b]
            yield f"p_{prompt}", a, b, int(np.sign(gap) * (1 + (abs(gap) > 1.5)))


def values(models, name):
    return {model: figures[name]["value"] for model, figures in models.items()}
