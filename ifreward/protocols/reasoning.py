"""Separating a model's answer from the reasoning before it."""

import re
from bisect import bisect

from ifreward.protocols.json_in_text import json_objects

_TAG = re.compile(r"<\s*+(/?)\s*+(?:seed:)?(?:think|thinking|thought|reasoning)\s*+>", re.IGNORECASE)
# Other families' marks, as they arrive when a server has no reasoning parser.
_OTHER_MARKS = {
    "[THINK]": "<think>",
    "[/THINK]": "</think>",
    "◁think▷": "<think>",
    "◁/think▷": "</think>",
    "<|channel|>analysis<|message|>": "<think>",
    "<|channel|>final<|message|>": "</think>",
}
_QUOTES = {"`": "`", '"': '"', "'": "'", "“": "”", "‘": "’"}


def without_reasoning(text: str) -> str:
    """The text outside reasoning. A chat template may have opened it; one never closed runs to the end."""
    if "THINK]" in text or "▷" in text or ("|" in text and "<|channel|>" in text):
        for mark, tag_text in _OTHER_MARKS.items():
            text = text.replace(mark, tag_text)
    kept, start, inside = "", 0, False
    for tag in _real_tags(text):
        if tag[1]:
            kept, start, inside = kept if inside else "", tag.end(), False
        elif not inside:
            kept, inside = kept + text[start : tag.start()], True
    return kept if inside else kept + text[start:]


def _real_tags(text: str) -> list[re.Match[str]]:
    """A judge that quotes a tag from the response, in prose or in its JSON, opens and closes nothing."""
    first, last = text.find("<"), text.rfind(">")  # Far quicker than the pattern's own scan.
    tags = [tag for tag in _TAG.finditer(text, first, last + 1) if not _is_quoted(text, tag)]
    if tags and '"' in text[tags[0].end() :] and "{" in text[: tags[-1].start()]:
        bounds = [bound for found in json_objects(text) for bound in (found.start, found.end)]
        tags = [tag for tag in tags if bisect(bounds, tag.start()) % 2 == 0]
    return tags


def _is_quoted(text: str, tag: re.Match[str]) -> bool:
    closing = _QUOTES.get(text[tag.start() - 1 : tag.start()])
    return closing is not None and text.startswith(closing, tag.end())
