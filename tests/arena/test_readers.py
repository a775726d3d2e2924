from pathlib import Path

import pytest

import ifreward
from tests.support.logs import judgement, planted, values, votes, write

ODD_NAMES = {"org/a_b": 1, "a": 0, "b_a": 0.5, "t=0.7": -1, "x>y=z": 0.2}


def test_every_format_and_row_order_gives_the_same_ranking(arena):
    rows = [judgement(*game) for game in planted(ODD_NAMES, 20)]
    first = arena("rank", write("log.parquet", rows))
    assert (first["log"]["prompts"], set(first["models"])) == (20, set(ODD_NAMES))
    write("parts/1.csv", rows[:70][::-1]), write("parts/deep/2.jsonl", rows[70:]), write("parts/info.json", [{"n": 1}])
    assert arena("rank", "parts") == first


def test_a_log_as_a_spreadsheet_saves_it(arena):
    clean = arena("rank", write("clean.csv", votes(("x", "y", "model_a", 2), ("y", "x", "y", 1), ("x", "y", "tie", 1))))
    lines = ["\ufeffVotes of May", "", "Prompt ID;Model A;MODEL_B;Winner", "0;x;y; A", ";;;", "1;X ;y;Model_A"]
    Path("messy.csv").write_text("\r\n".join([*lines, "2;y;x;Y", "3;x;y;tie (bothbad)"]), encoding="utf-8")
    assert arena("rank", "messy.csv") == clean


def test_odd_verdicts_are_resolved_or_counted_and_repeats_are_dropped(arena):
    a, b = "t=1", "t=1=t"
    rows = [
        judgement("p1", a, b, -2, extracted_verdict="B>>B"),
        judgement("p2", a, b, 0, extracted_verdict="B>>B"),
        judgement("p3", a, b, 1, extracted_verdict="B>>B", final_verdict=f"{b}>>{b}"),
        judgement("p4", a, b, None),
        judgement("p5", a, b, None),
        *[judgement("p5", a, b, 1)] * 2,
        judgement("p5", b, a, 1),
    ]
    found = arena("rank", write("log.csv", rows))
    assert found["models"][a]["verdicts"] == {"much_better": 0, "better": 1, "tie": 1, "worse": 1, "much_worse": 1}
    assert (found["log"]["unread"], found["log"]["repeats"], found["models"][a]["unread"]) == (2, 2, 2)


def test_two_benchmarks_are_never_pooled(arena, cli):
    rows = [judgement(f"hard{at}", "x", "y", 1) for at in range(3)]
    log = write("log.parquet", [*rows, *(judgement(f"eval_newset_{at}", "x", "y", -1) for at in range(2))])
    both = arena("rank", log)
    rates = {name: each["models"]["x"]["win_rate"]["value"] for name, each in both["subsets"].items()}
    assert (rates, both["subset"]) == ({"arena-hard": 1, "alpacaeval": 0}, "arena-hard")
    assert arena("rank", log, "--subset", "AlpacaEval")["models"] == both["subsets"]["alpacaeval"]["models"]
    assert "Ranking: alpacaeval" in cli("arena", "rank", log).out
    assert "no subset" in cli("arena", "rank", log, "--subset", "mt", code=2).err


def test_arena_hard_games_can_be_mirrored_null_or_absent(arena):
    games = [[{"score": "B<A"}, {"score": "B<<A"}], [None, {"score": "A=B"}], [{"score": "B>A"}], [{"score": None}, {}]]
    rows = [{"uid": at, "model": "m", "judge": "j", "baseline": "base", "games": each} for at, each in enumerate(games)]
    for name in ("log.jsonl", "log.csv"):
        found = arena("rank", write(name, rows), "--strong-weight", 3)
        assert values(found["models"], "win_rate")["m"] == pytest.approx((0 + 3 + 0.5 + 1) / 6)
        assert found["log"]["unread"] == 4


def wildbench(task, model, baseline, choice, lengths=(5, 5)):
    winner = {"A": model, "B": baseline}[choice[0]] if choice != "A=B" else "tie"
    return {
        "session_id": task,
        "model_A": model,
        "model_B": baseline,
        "winner": winner,
        "extent": choice.count("+"),
        "parsed_result": {"choice": choice},
        "model_outputs": {model: "m" * lengths[0], baseline: "b" * lengths[1]},
    }


def test_wildbench_rewards_are_means_over_baselines_and_null_without_one(arena):
    write("eval=gpt/ref=b1/m1.json", [wildbench(at, "org/m1", "b1", each) for at, each in enumerate(["A++", "B+"])])
    write("eval=gpt/ref=b2/m1.json", [wildbench(0, "org/m1", "b2", "A+")])
    write("eval=gpt/ref=b1/m2.json", [wildbench(0, "m2", "b1", "A=B")])
    found = arena("rank", "eval=gpt")
    assert values(found["models"], "reward") == {"org/m1": (25 + 50) / 2, "m2": None, "b1": None, "b2": None}
    assert (found["baselines"], found["log"]["judges"]) == (["b1", "b2"], ["gpt"])


def test_a_length_margin_turns_only_a_slight_longer_win_into_a_tie(arena):
    cases = [("A+", (601, 100)), ("A+", (600, 100)), ("A++", (900, 1)), ("B+", (900, 1)), ("B+", (1, 900))]
    rows = [wildbench(at, "m", "base", *case) for at, case in enumerate(cases)]
    cut = wildbench(9, "m", "base", "B++") | {"model_outputs": {"m": "It was ... (truncated)", "base": "b"}}
    found = arena("rank", write("m.json", [*rows, cut]), "--length-margin", 500)["models"]["m"]
    assert (found["reward"]["value"], found["unread"]) == ((0 + 50 + 100 - 50 + 0) / 5, 1)


def test_scores_off_the_scale_are_counted_and_tasks_give_groups(arena):
    scores = ["9", "6", "11", "n/a"]
    log = write("s.json", [{"session_id": at, "model_test": "m", "score": each} for at, each in enumerate(scores)])
    tasks = [{"session_id": 0, "primary_tag": "Math", "secondary_tags": ["Data Analysis", "Editing"]}]
    tasks.append({"session_id": 1, "primary_tag": "math", "secondary_tags": []})
    found = arena("scores", log, "--tasks", write("tasks.parquet", tasks))["models"]["m"]
    assert (found["wb_score"]["value"], found["unread"]) == (50, 2)
    assert values(found["groups"], "wb_score") == {"Creative Tasks": 80, "Math & Data Analysis": 50}
    assert found["macro_score"]["value"] == pytest.approx((0.5 * 80 + 50) / 1.5)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (votes(("x", "y", "x", 2), ("x", "y", "z", 1)), "line 4: the winner 'z' is neither model"),
        (votes(("x", "y", "x", 1), ("x", "", "x", 1)), "line 3: a model's name is empty"),
        (votes(("B", "A", "A", 1), ("B", "C", "A", 1)), "a model's name or its place"),
        (votes(("x", "y", "", 3)), "None of the 3 verdicts could be read"),
        (votes(("x", "x", "tie", 3)), "compare a model with itself"),
        ([{"model_a": "x", "model_b": "y", "won": "x"}], "found no column winner"),
        ([judgement("p", "x", "y", 1, uid="p")], "line 2: the uid 'p' does not end in"),
        (votes(*((f"m{at}", "y", "y", 1) for at in range(600))), "more models than the limit of 500"),
    ],
)
def test_bad_logs_are_explained(cli, rows, message):
    assert message in cli("arena", "rank", write("log.csv", rows), code=2).err


def test_other_inputs_are_explained(cli):
    run = ifreward.evaluate("baseline:longest", limit=3).run
    assert "run of `eval`" in cli("arena", "rank", run, code=2).err
    assert "Found no comparison log" in cli("arena", "rank", "runs", code=2).err
    assert "No such file" in cli("arena", "rank", "absent.parquet", code=2).err
    log = write("log.csv", votes(("x", "y", "x", 2)))
    assert "no scores" in cli("arena", "scores", log, code=2).err
    assert "no judge 'k'" in cli("arena", "rank", log, "--judge", "k", code=2).err
    assert "needs each response" in cli("arena", "rank", log, "--style-control", code=2).err
    assert "would overwrite" in cli("arena", "rank", log, "--html", log, code=2).err
