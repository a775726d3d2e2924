"""OpenRLHF's request: decoded sequences, with the conversation and checklist in `labels`."""

import re
from typing import Any

from ifreward.errors import InputError
from ifreward.rewards.sample import CHECKLIST_FIELDS, MESSAGE_FIELDS, Sample, first_of, from_json

MAX_SAMPLES = 8192
_SPECIAL = re.compile(
    r"<\|[\w-]{1,40}\|>|<｜[\w▁]{1,40}｜>|</?s>|<(?:bos|eos|pad|(?:start|end)_of_turn)>|\[(?:PAD|/?INST)\]"
)


def samples_in(body: Any) -> list[Sample]:
    if not isinstance(body, dict) or "query" not in body:
        raise InputError("Send a JSON object with the lists query, prompts and labels.")
    queries, prompts, labels = (body.get(name) for name in ("query", "prompts", "labels"))
    if not isinstance(queries, list) or len(queries) > MAX_SAMPLES:
        raise InputError(f"query is a list of at most {MAX_SAMPLES:,} texts.")
    prompts, labels = prompts or [], labels or [None] * len(queries)
    if not isinstance(prompts, list) or not isinstance(labels, list) or not len(queries) == len(prompts) == len(labels):
        raise InputError("query, prompts and labels must be lists of the same length.")
    if not all(isinstance(text, str) for text in (*queries, *prompts)):
        raise InputError("query and prompts hold texts.")
    return [_sample(at, *row) for at, row in enumerate(zip(queries, prompts, labels, strict=True))]


def _sample(at: int, query: str, prompt: str, label: Any) -> Sample:
    label = from_json(label)
    fields = label if isinstance(label, dict) else {"constraints": label if isinstance(label, list) else None}
    messages = first_of(fields, MESSAGE_FIELDS)
    if messages is None and _SPECIAL.search(prompt):
        raise InputError(
            f'prompts[{at}] is in a chat template, so labels[{at}] has to carry the conversation: {{"messages": [...]}}'
        )
    return Sample(
        prompt if messages is None else messages, _response(at, query, prompt), first_of(fields, CHECKLIST_FIELDS)
    )


def _response(at: int, query: str, prompt: str) -> str:
    """What follows the prompt, without the end-of-turn and padding tokens that close it."""
    start = query.find(prompt)
    if start < 0:
        # Decoding can add or drop special tokens, and the spaces around them.
        query, wanted = _SPECIAL.sub("", query), "".join(_SPECIAL.sub("", prompt).split())
        letters = [found.end() for found, _ in zip(re.finditer(r"\S", query), wanted, strict=False)]
        if not letters or "".join(query[: letters[-1]].split()) != wanted:
            raise InputError(f"query[{at}] does not begin with prompts[{at}], so its response cannot be found.")
        return query[letters[-1] :].strip()
    response = query[start + len(prompt) :]
    end = len(response)
    for token in reversed(list(_SPECIAL.finditer(response))):
        if response[token.end() : end].strip():
            break
        end = token.start()
    return response[:end]
