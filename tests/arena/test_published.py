"""Other people's logs give their published figures."""

import json

import pytest

from tests.support.logs import values, write

CHOICES = {"win_much": (1, 2), "win": (1, 1), "tie": (0, 0), "lose": (-1, 1), "lose_much": (-1, 2)}
TAGS = {
    "Creative Tasks": "Editing",
    "Planning & Reasoning": "Planning",
    "Math & Data Analysis": "Math",
    "Information/Advice seeking": "Advice seeking",
    "Coding & Debugging": "Coding & Debugging",
}


def load(path):
    return json.loads(path.read_text("utf-8"))


def test_arena_hard(arena, real_data):
    expected = load(real_data / "arena-hard/expected.json")["published_win_rate_strong_weight_3"]
    found = arena("rank", real_data / "arena-hard", "--strong-weight", 3)
    assert {name: values(found["models"], "win_rate")[name] for name in expected} == pytest.approx(expected, abs=5.1e-5)
    assert [name for name in found["models"] if name != "baseline"] == list(expected)
    assert (found["baselines"], found["models"]["o3-high"]["win_rate"]["n"]) == (["baseline"], 500)


def test_vicuna80(arena, real_data):
    expected, log = load(real_data / "vicuna80/expected.json"), real_data / "vicuna80/judgements.csv"
    for judge, rates in expected["win_rate"].items():
        assert values(arena("rank", log, "--judge", judge)["models"], "win_rate") == pytest.approx(rates)
    anchored = values(arena("rank", log, "--judge", "gpt4", "--anchor", "gpt35")["models"], "win_rate")
    assert anchored == pytest.approx(expected["win_rate_against_anchor_gpt35_judge_gpt4"] | {"gpt35": 0.5})
    judges = arena("judges", log)["judges"]
    for judge, rate in expected["agreement_with_human"].items():
        assert judges[judge]["agreement"]["human"]["value"] == pytest.approx(rate)


def test_wildbench_scores(arena, real_data):
    expected = load(real_data / "wildbench/expected.json")["wb_score"]
    assert values(arena("scores", real_data / "wildbench/score")["models"], "wb_score") == pytest.approx(expected)


@pytest.mark.parametrize("table", ["pairwise-haiku-K=-1.json", "pairwise-haiku-K=500.json"])
def test_wildbench_rewards_follow_from_the_published_counts(arena, real_data, table):
    """The n-th row with a verdict joins each group that has more than n such rows, which meets every count."""
    published = load(real_data / "wildbench/published" / table)
    published = {name: each for name, each in published.items() if "haiku" not in name}
    for name, counts in published.items():
        rows = []
        for level, (side, extent) in CHOICES.items():
            for at in range(counts[level]):
                tags = [TAGS[group] for group, each in counts["task_categorized_results"].items() if at < each[level]]
                sides = {"model_A": name, "model_B": "haiku", "winner": ["tie", name, "haiku"][side], "extent": extent}
                rows.append({"session_id": len(rows), "secondary_tags": tags} | sides)
        write(f"results/{name}.parquet", rows)
    models = arena("rank", "results", "--resamples", 100)["models"]
    assert len(published) > 50
    for name, counts in published.items():
        read = sum(counts[level] for level in CHOICES)
        assert models[name]["reward"]["value"] * read / counts["total"] == pytest.approx(100 * counts["reward"])
        assert models[name]["macro_reward"]["value"] == pytest.approx(100 * counts["task_macro_reward"])
        by_group = {group: value / 100 for group, value in values(models[name]["groups"], "reward").items()}
        assert by_group == pytest.approx(counts["task_categorized_rewards"])


def test_wildbench_macro_scores_follow_from_the_published_groups(arena, real_data):
    published = load(real_data / "wildbench/published/score.json")
    rows = [
        {"session_id": group, "model_test": name, "score": str(5 + score / 2), "primary_tag": TAGS[group]}
        for name, each in published.items()
        for group, score in each["task_categorized_scores"].items()
    ]
    found = values(arena("scores", write("scores.json", rows))["models"], "macro_score")
    assert found == pytest.approx({name: 10 * each["task_macro_score"] for name, each in published.items()})


@pytest.mark.parametrize(("informativeness", "total"), [(1, 617), (0.54, 1143), (0.45, 1372)])
def test_the_papers_power_figures(arena, informativeness, total):
    found = arena("power", "--win-rate", 0.55, "--informativeness", informativeness)
    assert (found["discordant"], found["total"]) == (617, total)
