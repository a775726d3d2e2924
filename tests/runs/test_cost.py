from pathlib import Path

import pytest

from tests.support.benchmarks import instruction, instructions, write_benchmark
from tests.support.provider import completion, right_answer

PRICES = ("--input-price", 1, "--output-price", 10)


@pytest.fixture(params=["openai/m", "server:m"])
def run(request, cli):
    write_benchmark(instructions(20))

    def evaluate(server, *more, code=0):
        judge = ("--judge", request.param, "--base-url", server.url)
        return cli("eval", *judge, "--benchmark", "bench.jsonl", "--out", "run", *more, code=code)

    return evaluate


def dear(call):
    """A cent a call, which is far more than the prompt suggests."""
    return completion(right_answer(call.prompt), usage={"prompt_tokens": 5000, "completion_tokens": 500})


def test_a_dry_run_calls_nothing_and_lists_what_will_not_fit(run, serve):
    long = instruction("long", messages=[{"role": "user", "content": "word " * 3000}])
    write_benchmark([*instructions(3), long])
    server, flags = serve(), ("--dry-run", *PRICES, "--context-window", 2000, "--max-tokens", 500)
    forecast = run(server, *flags, "--json").json
    assert (forecast["requests"], server.calls, Path("run").exists()) == (8, [], False)
    assert [(each["instruction"], each["responses"]) for each in forecast["too_long"]] == [
        ("long", ["r0"]),
        ("long", ["r1"]),
    ]
    assert 9000 < forecast["input_tokens"] < 13000
    assert 0.4 < forecast["cacheable_tokens"] / forecast["input_tokens"] < 0.5
    assert forecast["cost_usd"] == pytest.approx((forecast["input_tokens"] + 10 * forecast["output_tokens"]) / 1e6)
    assert forecast["max_cost_usd"] == pytest.approx((forecast["input_tokens"] + 10 * 8 * 500) / 1e6)
    assert "instruction long, response r0" in run(server, *flags).out


def test_a_dry_run_learns_from_a_pilot_and_never_guesses_a_price(run, serve):
    server = serve(dear)
    run(server, "--limit", 3)
    forecast = run(server, "--dry-run", "--json").json
    assert (forecast["requests"], forecast["stored"], forecast["output_tokens"]) == (34, 6, 34 * 500)
    assert forecast["cost_usd"] is None


def test_a_dry_run_of_a_listed_model_needs_no_key(cli):
    forecast = cli("eval", "--judge", "openai/gpt-5-mini", "--dry-run", "--json").json
    halved = cli("eval", "--judge", "openai/gpt-5-mini", "--dry-run", "--json", "--batch").json
    assert forecast["cost_usd"] == pytest.approx(2 * halved["cost_usd"])
    assert 0 < forecast["cost_usd"] < 1
    assert forecast["context_window"] > 100_000


def test_max_cost_allows_for_calls_in_flight_and_resumes(run, serve):
    server = serve(dear, delay=0.05)
    outcome = run(server, *PRICES, "--max-cost", 0.105, "--concurrency", 16, "--json", code=3)
    assert "budget" in outcome.err
    assert 0.08 <= outcome.json["usage"]["cost_usd"] == pytest.approx(len(server.calls) / 100)
    assert len(server.calls) <= 10
    run(server, *PRICES, "--max-cost", 0.105, code=3)
    assert len(server.calls) <= 10, "the budget covers the whole run"
    assert run(server, *PRICES, "--max-cost", 1, "--json").json["coverage"]["read"] == len(server.calls) == 40


def test_max_cost_asks_for_prices_first(run, serve):
    server = serve()
    assert "--input-price" in run(server, "--max-cost", 1, code=2).err
    assert not server.calls


def test_max_cost_stops_when_the_server_reports_no_usage(run, serve):
    server = serve(lambda call: completion(right_answer(call.prompt), usage=None))
    assert "no token counts" in run(server, *PRICES, "--max-cost", 1, code=3).err
    assert len(server.calls) == 1
    assert run(server, *PRICES, "--json").json["usage"]["cost_usd"] is None


def test_one_reply_without_usage_counts_as_the_dearest(run, serve):
    server = serve(lambda call: completion(right_answer(call.prompt), usage=None) if call.number == 3 else dear(call))
    assert "budget" in run(server, *PRICES, "--max-cost", 0.105, "--concurrency", 1, code=3).err
    assert len(server.calls) == 10
