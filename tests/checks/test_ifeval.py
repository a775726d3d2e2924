import json
import re
from collections import Counter
from pathlib import Path

import pytest

from ifreward.checks import passes
from ifreward.checks.ifeval import categories_of, describe, from_ifeval
from ifreward.errors import InputError

WORDS = "length_constraints:number_words"


def test_less_than_is_exclusive_and_nulls_are_absent():
    rule = from_ifeval(WORDS, {"relation": "less than", "num_words": 3.0, "keyword": None})
    assert rule == from_ifeval(f"en:{WORDS}", {"relation": "less than", "num_words": 3})
    assert [passes(rule, text) for text in ("a b", "a b c")] == [True, False]
    assert describe(rule).startswith("The response has at most 2 words")
    assert categories_of(rule) == ["Numerical"]


@pytest.mark.parametrize(
    ("name", "kwargs", "message"),
    [
        ("punctuation:no_coma", {}, "Did you mean punctuation:no_comma"),
        ("ja:punctuation:no_comma", {}, "not one of IFEval's"),
        (WORDS, [], "must be an object"),
        (WORDS, {"relation": "at least", "num_words": None}, "num_words is missing"),
        (WORDS, {"relation": "around", "num_words": 3}, "relation: expected"),
        (WORDS, {"relation": "at least", "num_words": 2.5}, "whole number"),
        ("keywords:existence", {"keywords": "salt"}, "words"),
        ("language:response_language", {"language": "xx"}, "not a language"),
    ],
)
def test_bad_input(name, kwargs, message):
    with pytest.raises(InputError, match=message):
        from_ifeval(name, kwargs)


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def test_agreement_with_the_recorded_labels_is_as_documented(real_data):
    prompts = {row["prompt"]: row for row in rows(real_data / "ifeval/input_data.jsonl")}
    cells, agreed = Counter(), Counter()
    for path in real_data.glob("ifeval/results/*/eval_results_strict.jsonl"):
        for row in rows(path):
            if row["response"] is None:
                continue
            asked = prompts[row["prompt"]]
            labels = row["follow_instruction_list"]
            for name, kwargs, label in zip(asked["instruction_id_list"], asked["kwargs"], labels, strict=True):
                cells[name] += 1
                agreed[name] += passes(from_ifeval(name, kwargs), row["response"]) == label
    assert len(cells) == 25
    assert agreed.total() / cells.total() >= 0.99
    page = (Path(__file__).parents[2] / "docs/checks.md").read_text(encoding="utf-8")
    documented = re.findall(r"^\| `(\w+:\w+)` \|.*\| (\d+) \| (\d+) \| [\d.]+% \|$", page, re.MULTILINE)
    assert {f"en:{name}": (int(n), int(same)) for name, n, same in documented} == {
        name: (cells[name], agreed[name]) for name in cells
    }
