from pathlib import Path

import pytest

from ifreward.backends.base import BatchApi
from tests.support.batch_provider import BatchProvider, answered
from tests.support.benchmarks import instructions, write_benchmark
from tests.support.processes import stored
from tests.support.provider import completion


@pytest.fixture
def provider(serve):
    write_benchmark(instructions(2))
    return serve(kind=BatchProvider)


@pytest.fixture
def run(cli, provider):
    def evaluate(*more, code=0, batch=True, model="openai/gpt-5-mini"):
        judge = ("--judge", model, "--base-url", provider.url, *["--batch"] * batch)
        return cli("eval", *judge, "--benchmark", "bench.jsonl", "--out", "run", "--json", *more, code=code)

    return evaluate


def rejected(line, message="No."):
    response = {"status_code": 400, "body": {"error": {"message": message}}}
    return {"custom_id": line["custom_id"], "response": response, "error": None}


def test_the_same_command_submits_once_and_collects_at_half_price(run, provider):
    assert "batch_0" in run("--max-tokens", 500, code=3).err
    assert "in_progress" in run("--max-tokens", 500, code=3).err
    line = provider.lines("batch_0")[0]
    assert (line["method"], line["url"], len(line["custom_id"])) == ("POST", "/v1/chat/completions", 32)
    assert line["body"].keys() == {"model", "messages", "max_completion_tokens"}
    assert line["body"]["model"] == "gpt-5-mini"
    provider.finish("batch_0")
    report = run("--max-tokens", 500).json
    assert report["overall"]["kendall_tau_b"]["value"] == 1
    assert report["usage"]["cost_usd"] == pytest.approx(4 * (100 * 0.25 + 20 * 2) / 1e6 / 2)
    assert run("--max-tokens", 500).json == run("--max-tokens", 500, batch=False).json == report
    assert (len(provider.jobs), len(stored()), provider.calls) == (1, 4, [])


def test_only_a_line_with_status_200_counts(run, provider):
    run(code=3)
    a, b, c, d = provider.lines("batch_0")
    expired = {"custom_id": b["custom_id"], "response": None, "error": {"code": "batch_expired", "message": "Late"}}
    provider.finish("batch_0", [answered(c)], [rejected(a), expired], status="expired")
    coverage = run().json["coverage"]
    assert (coverage["read"], coverage["failures"], len(provider.jobs)) == (1, {"aborted": 2, "rejected": 1}, 1)
    run(code=3)
    assert provider.lines("batch_1") == [b, d]


def test_a_kill_while_collecting_stores_nothing_twice(run, provider):
    run(code=3)
    ledger = Path("run/batches.json").read_text()
    provider.finish("batch_0")
    report = run().json
    replies = Path("run/replies.jsonl")
    replies.write_text("".join(replies.read_text().splitlines(keepends=True)[:2]))
    Path("run/batches.json").write_text(ledger)
    assert run().json == report
    assert (len(stored()), len(provider.jobs)) == (4, 1)


def test_a_job_whose_start_was_not_confirmed_is_found_again(run, provider):
    provider.loses_start_reply = True
    assert "502" in run(code=3).err
    provider.finish("batch_0")
    assert run().json["coverage"]["read"] == 4
    assert len(provider.jobs) == 1


@pytest.mark.parametrize(("limit", "value", "sizes"), [("max_lines", 3, [3, 1]), ("max_bytes", 4500, [2, 2])])
def test_files_are_split_by_the_limits(run, provider, monkeypatch, limit, value, sizes):
    monkeypatch.setattr(BatchApi, limit, value)
    run(code=3)
    assert [len(provider.lines(job)) for job in provider.jobs] == sizes
    provider.finish("batch_1")
    run(code=3)
    assert len(stored()) == sizes[1]
    provider.finish("batch_0")
    assert run().json["coverage"]["read"] == 4


def test_a_pending_batch_is_not_bought_again_live(run, provider):
    run(code=3)
    assert "pending batch" in run(batch=False, code=2).err
    assert "different run" in run("--temperature", 1, code=2).err
    assert not provider.calls


def test_a_budget_covers_pending_jobs(run, provider):
    flags = ("--max-tokens", 1000, "--max-cost", 0.0025)
    run(*flags, code=3)
    run(*flags, code=3)
    assert [len(provider.lines(job)) for job in provider.jobs] == [2]


def test_a_batch_that_refuses_our_temperature_is_asked_again_without_it(run, provider):
    run(model="openai/m", code=3)
    provider.finish("batch_0", [], [rejected(line, "Unsupported: temperature") for line in provider.lines("batch_0")])
    assert "does not accept temperature" in run(model="openai/m", code=3).err
    run(model="openai/m", code=3)
    assert ["temperature" in line["body"] for line in provider.lines("batch_1")] == [False] * 4


@pytest.mark.parametrize("judge", ["server:m", "anthropic/claude-sonnet-4-5"])
def test_a_judge_without_this_batch_api_is_refused(run, judge):
    assert "--batch" in run(model=judge, code=2).err


def test_a_job_that_was_refused_does_not_block_a_live_run(run, provider):
    provider.refuses_start = True
    assert "no batch endpoint" in run(code=3).err
    assert run(batch=False).json["coverage"]["read"] == 4


def test_a_damaged_result_line_loses_no_other_reply(run, provider):
    run(code=3)
    provider.finish("batch_0", [*map(answered, provider.lines("batch_0")[1:]), "garbage"])
    outcome = run()
    assert (outcome.json["coverage"]["read"], "1 damaged line" in outcome.err) == (3, True)


def test_a_pending_job_keeps_its_token_limit(run, provider):
    run("--max-tokens", 100, code=3)
    assert "with --max-tokens 100" in run("--max-tokens", 200, code=2).err


def test_a_job_that_asks_again_is_collected_without_the_flag(run, provider):
    provider.behave = lambda call: completion("Hm.") if call.number == 1 else None
    assert run(batch=False).json["coverage"]["read"] == 3
    run("--retry-failed", code=3)
    provider.finish("batch_0")
    assert run().json["coverage"]["read"] == 4


def test_replies_without_logprobs_are_still_paid_for(run, provider):
    options = ("--protocol", "probe", "--input-price", 1, "--output-price", 1)
    run(*options, code=3, model="openai/m")
    provider.finish("batch_0", [answered(line, "Yes") for line in provider.lines("batch_0")])
    outcome = run(*options, code=3, model="openai/m")
    assert "no logprobs" in outcome.err
    assert outcome.json["usage"]["cost_usd"] == pytest.approx(8 * 120 / 1e6 / 2)


def test_openais_key_is_not_sent_to_another_provider(run, provider, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-only-for-openai")
    run(code=3, model="hosted_vllm/m")
    assert provider.logins and "sk-only-for-openai" not in str(provider.logins)
