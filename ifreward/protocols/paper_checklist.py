"""The checklist replies that the IF-RewardBench authors' prompt asks for: a block per constraint."""

import re
from functools import lru_cache

from ifreward.protocols.checklist_json import Numbered

_OPEN, _CLOSE = "-开始]", "-结束]"
_FOLLOWED = ("人工智能助手的回复满足了该要求", "[[满足该要求]]")
_USUAL = {_FOLLOWED[0]: True, "人工智能助手的回复没有满足该要求": False}
_BLOCK_HEAD = re.compile(r"\[检查项(\d+)\Z")
_BLOCK_BODY = re.compile(r"\s*\n要求：")
_BLOCK_END = re.compile(r"\n\[检查项(\d+)-结束\]")

_MARKER = re.compile(r"查[项項]\s*+(\d{1,6})\s*+[-－—–_]?\s*+(?:([开開]始)|[结結]束)\s*[\]】］]")
_CONCLUSION = re.compile(r"[论論](?<=[结結].)[\s*]*[:：]")
_ANALYSIS = re.compile(r"分析[\s*]*[:：]")
_BRACKETED = re.compile(r"[\[【［]\s*[\[【［]([^\]】］]{1,60})")
_MET = re.compile(r"[满滿]足")
_DENIAL = re.compile(r"(?:[没沒]有?|未|不|[无無]法|[难難]以|部分)[能够夠被得到完全充分很好严嚴格真正太地]{0,6}\Z")
_DOUBT = re.compile(r"[没沒未不无無非否][^，,。.；;]*\Z")


def is_their_format(text: str) -> bool:
    """Their markers, after any JSON verdicts."""
    return text.rfind(_OPEN) > text.rfind('"verdicts"') and not text.lstrip("`json \n").startswith("{")


def read_by_their_rules(text: str) -> list[bool]:
    """Blocks in order of appearance, reasoning included; none if any marker lies outside a whole block."""
    first, *blocks = text.split(_OPEN)
    if text.count(_CLOSE) != len(blocks):
        return []
    followed = []
    for before, block in zip((first, *blocks), blocks, strict=False):
        analysis = block.find("\n分析：")
        conclusion = block.find("\n结论：", analysis) if analysis >= 0 else -1
        end = _BLOCK_END.search(block, conclusion) if conclusion >= 0 else None
        head = _BLOCK_HEAD.search(before[-16:])
        if not (head and end and head[1] == end[1] and _BLOCK_BODY.match(block)):
            return []
        said = block[conclusion : end.start()].rpartition("</think>")[2]
        followed.append(_FOLLOWED[0] in said or _FOLLOWED[1] in said)
    return followed


def numbered_verdicts(text: str, *, reasons: bool = True) -> Numbered:
    """Blocks by number, in simplified or traditional characters, however they are spaced."""
    found: Numbered = {}
    parts = _MARKER.split(text)
    for number, opens, block in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if not opens:
            continue
        # Scoring needs the conclusion alone, and most of a block lies before its usual heading.
        concluded = _concluded(block if reasons else block[max(0, block.rfind("结论：")) :])
        if concluded is None:
            continue
        if not (at := int(number)):
            return {}  # Counted from 0, every verdict would land on its neighbour's constraint.
        followed, reason = concluded
        if followed is None:
            found.pop(at, None)
        else:
            found[at] = (followed, reason if reasons else "")
    return found


@lru_cache(maxsize=64)  # Nearly every conclusion is one of two sentences.
def _concluded(block: str) -> tuple[bool | None, str] | None:
    """The verdict of a block's last conclusion, and the analysis before it."""
    *before, conclusion = _CONCLUSION.split(block)
    return (_met(conclusion), _ANALYSIS.split(before[-1], 1)[-1][:-1].strip()) if before else None


def _met(conclusion: str) -> bool | None:
    """None where a negation in the same clause may or may not belong to "met"."""
    bracketed = _BRACKETED.findall(conclusion)
    said = bracketed[-1] if bracketed else conclusion.strip().partition("\n")[0]
    if said in _USUAL:
        return _USUAL[said]
    leads = [lead[-20:] for lead in _MET.split("".join(said.replace("*", "").split()))[:-1]]
    if any(map(_DENIAL.search, leads)):
        return False
    return True if leads and not any(map(_DOUBT.search, leads)) else None
