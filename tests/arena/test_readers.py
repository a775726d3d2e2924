import gzip
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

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


def test_a_compressed_file_in_a_folder_is_named_unless_it_was_unpacked(cli):
    table = write("parts/1.csv", votes(("x", "y", "x", 2)))
    for name in ("1.csv.gz", "2.csv.gz"):
        Path("parts", name).write_bytes(gzip.compress(table.read_bytes()))
    notices = cli("arena", "rank", "parts").err
    assert "2.csv.gz, which is compressed" in notices
    assert "1.csv.gz" not in notices


def test_a_partitions_folder_stands_for_its_column(arena):
    rows = [judgement(*game, judge) for seed, judge in enumerate(["o/j", "k"]) for game in planted(ODD_NAMES, 3, seed)]
    rows.append(judgement("eval_newset_1", "a", "b_a", 1, "k"))
    parts = ["judge_model", "model_a_in_prompt"]
    parquet.write_to_dataset(pyarrow.Table.from_pylist(rows), "dataset=arena-hard", partition_cols=parts)
    assert arena("rank", "dataset=arena-hard") == arena("rank", write("log.parquet", rows))
    bare = write("task=math/votes.csv", [{"model_a": "x", "model_b": "y", "winner": "x"}] * 3)
    assert arena("rank", bare)["log"]["prompts"] == 3


@pytest.mark.parametrize(
    ("kept", "more", "reward"),
    [
        ("session_id winner parsed_result.choice", (), 25),
        ("session_id parsed_result.choice", (), 25),
        ("session_id extent place", (), 25),
        ("prompt_id extent winner", (), 25),
        ("session_id extent winner model_outputs.m model_outputs.base", ("--length-margin", 5), 12.5),
        ("session_id extent winner length_a length_b", ("--length-margin", 5), 12.5),
    ],
)
def test_wildbench_pairs_keep_their_strength_when_flattened(arena, kept, more, reward):
    rows = []
    for at, choice in enumerate(["A++", "B+", "A+", "A=B"]):
        row = wildbench(at, "m", "base", choice) | {"prompt_id": at, "parsed_result.choice": choice}
        row |= {"model_outputs.m": "m" * 9, "model_outputs.base": "b", "length_a": 9, "length_b": 1}
        row["place"] = "tie" if choice == "A=B" else f"model_{choice[0]}"
        rows.append({name.replace("place", "winner"): row[name] for name in ("model_A", "model_B", *kept.split())})
    assert arena("rank", write("log.csv", rows), *more)["models"]["m"]["reward"]["value"] == reward


@pytest.mark.parametrize(
    ("pairs", "rewards"),
    [("m1 m2", {"m": 75}), ("m1 m2 m3 n1 n2 n3", {"m": 50, "n": 50}), ("m1 m2 n1", {"m": 75, "n": None})],
)
def test_rewards_do_not_depend_on_guessing_which_side_is_the_baseline(arena, pairs, rewards):
    choices = {"1": "A++", "2": "A+", "3": "A=B"}
    log = write("all.json", [wildbench(0, model, base, choices[base]) for model, base in pairs.split()])
    assert rewards.items() <= values(arena("rank", log)["models"], "reward").items()


def test_each_arena_hard_category_has_its_own_baseline(arena):
    cases = [("hard", "b1", "B>>A"), ("creative", "b2", "A>B")]
    rows = [{"uid": c, "category": c, "model": "m", "baseline": b, "games": [{"score": s}]} for c, b, s in cases]
    found = arena("rank", write("m.jsonl", rows))["models"]["m"]
    assert values(found["groups"], "reward") == {"hard": 100, "creative": -50}


def test_games_as_numpy_prints_them(arena):
    games = ["[None {'score': 'A>B'}]", "[{'score': 'B>A'} None]", "[None None]"]
    found = arena("rank", write("log.csv", [{"uid": at, "model": "m", "games": each} for at, each in enumerate(games)]))
    assert (found["models"]["m"]["win_rate"]["value"], found["log"]["unread"]) == (1, 4)


def test_votes_match_on_the_same_turn_and_in_any_unicode_form(arena):
    rows = [
        {"question_id": 1, "turn": turn, "model_1": name, "model_2": "y", "winner": f"model_{turn}", "judge": judge}
        for judge, name in (("j", "caf\u00e9"), ("expert_1", "cafe\u0301"))
        for turn in (1, 2)
    ]
    assert arena("judges", write("log.csv", rows))["judges"]["j"]["agreement"]["human"]["value"] == 1
    assert arena("rank", "log.csv", "--anchor", "CAFE\u0301")["anchors"] == ["caf\u00e9"]


def test_an_outside_ranking_knows_which_way_is_better(arena):
    log = write("log.csv", votes(("x", "y", "x", 2), ("y", "z", "y", 2)))
    table = write("t.csv", [{"model": name, "arena_rank": at, "rank_score": -at} for at, name in enumerate("xyz")])
    Path("o.json").write_text('{"x": 3, "y": 2, "z": 1}')
    for against in ([table, "--column", "arena_rank"], [table, "--column", "rank_score"], ["o.json"]):
        assert arena("rank", log, "--against", *against)["against"]["kendall"]["value"] == 1


def test_among_equals_no_anchor_is_the_strongest(arena):
    found = arena("anchors", write("log.csv", votes(*((a, b, "tie", 2) for a, b in ("xy", "yz", "xz")))))
    assert (found["strongest"], found["weakest"], found["warnings"]) == (None, None, [])
