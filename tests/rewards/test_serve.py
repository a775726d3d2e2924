import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

import ifreward
from ifreward.rewards import Reward, server
from ifreward.rewards.openrlhf import samples_in
from tests.support.processes import start

PROMPT = "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n"
LONG = " ".join(map(str, range(100)))
LABEL = json.dumps({"messages": [{"role": "user", "content": "Hi"}], "constraints": ["Rule 1", "Rule 2"]})


def post(url, body, **headers):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    try:
        with build_opener(ProxyHandler({})).open(Request(url, data, headers)) as reply:
            return reply.status, json.load(reply)
    except HTTPError as error:
        return error.code, json.load(error)


def request_for(*responses, label=LABEL):
    count = len(responses)
    return {
        "query": [f"{PROMPT}{r}<|im_end|>" for r in responses],
        "prompts": [PROMPT] * count,
        "labels": [label] * count,
    }


@pytest.fixture
def offer(serve):
    with ExitStack() as stack:

        def start_serving(secret="", **keywords):
            judge = serve(**keywords)
            reward = stack.enter_context(Reward("server:m", base_url=judge.url))
            return stack.enter_context(server.serving(reward, "127.0.0.1", 0, secret)), judge

        yield start_serving


def test_a_repeated_request_is_paid_for_once_even_while_in_flight(offer):
    url, judge = offer(delay=0.3, behave=lambda call: "No idea." if "marks=01" in call.prompt else None)
    body = request_for("marks=11", "marks=10", "marks=01")
    with ThreadPoolExecutor(3) as threads:
        replies = [*threads.map(post, [url] * 3, [body] * 3), post(url, body)]
    expected = {"rewards": [1, 0.5, 0], "scores": [1, 0.5, 0], "extra_logs": {"judge_failed": [0, 0, 1]}}
    assert replies == [(200, expected)] * 4
    assert len(judge.calls) == 3
    assert "im_end" not in judge.calls[0].prompt
    assert post(url, request_for())[1]["rewards"] == []


@pytest.mark.parametrize(
    ("query", "prompt", "response"),
    [
        ("<s>Hi\nA </s> b\n</s><pad><pad>", "Hi\n", "A </s> b\n"),
        ("<|begin_of_text|>Q<|eot_id|> Text<|eot_id|>\n", "Q<|eot_id|>", " Text"),
        ("<s> [INST] Hi  there [/INST] Text</s>", "<s>[INST] Hi there [/INST]", "Text"),
        ("<s> [INST] Hi [/INST] Bad. <s>[INST] Hi [/INST] Good.</s>", "<s>[INST] Hi [/INST]", "Bad.  Hi  Good."),
        (f"\ufffd{LONG[-60:]}<|eot_id|>Text {LONG[-50:]}<|eot_id|>", f"{LONG}<|eot_id|>", f"Text {LONG[-50:]}"),
        ("Hi<｜end▁of▁sentence｜>", "Hi", ""),
    ],
)
def test_the_response_is_what_follows_the_prompt(query, prompt, response):
    assert samples_in({"query": [query], "prompts": [prompt], "labels": [LABEL]})[0].response == response


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"{", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        ({"query": ["a"], "prompts": []}, "same length"),
        ({"query": ["abc"], "prompts": ["xyz"], "labels": [LABEL]}, "does not begin with"),
        (request_for("a", label=None), "has to carry the conversation"),
        (request_for("a", label={"messages": "Hi"}), "no checklist"),
        (request_for("a", label={"messages": [1]}), "role and a text"),
    ],
    ids=range(7),
)
def test_a_bad_request_gets_its_cause_and_costs_nothing(offer, body, words):
    url, judge = offer()
    status, reply = post(url, body)
    assert (status, words in reply["error"], judge.calls) == (400, True, [])


def test_the_secret_the_size_and_the_origin_are_checked(offer, monkeypatch):
    monkeypatch.setattr(server, "MAX_REQUEST_BYTES", 2000)
    url, judge = offer(secret := "0123456789abcdef")
    body = request_for("marks=11")
    assert [post(each, body)[0] for each in (url, f"{url}?secret=wrong")] == [401, 401]
    assert post(f"{url}?secret={secret}", body, Origin="http://127.0.0.1:1")[0] == 403
    assert post(f"{url}?secret={secret}", request_for("x" * 2000))[0] == 413
    assert not judge.calls
    assert post(f"{url}?secret={secret}", body)[0] == post(url, body, Authorization=f"Bearer {secret}")[0] == 200


def test_beyond_loopback_it_does_not_start_without_a_secret(cli, monkeypatch):
    monkeypatch.setattr(server, "serving", None)
    assert "IFREWARD_SERVE_SECRET" in cli("serve", "--judge", "baseline:longest", "--host", "0.0.0.0", code=2).err


def test_the_command_serves_a_run_on_loopback():
    run = ifreward.evaluate("baseline:longest", limit=3).run
    process = start("serve", "--judge", run, "--port", 0)
    try:
        url = re.search(r"http://127\.0\.0\.1:\d+/get_reward", process.stderr.readline())[0]
        assert "-100" in process.stderr.readline()
        assert post(url, {"query": ["Hi four"], "prompts": ["Hi "], "labels": [None]})[1]["rewards"] == [4]
    finally:
        process.terminate()
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 0 or sys.platform == "win32"
