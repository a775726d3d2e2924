"""Which folder a command belongs to: replies are reused only while nothing that shapes them has changed."""

import re
from itertools import count
from pathlib import Path
from typing import Any

from ifreward.errors import InputError
from ifreward.judges.bound import BoundJudge
from ifreward.runs.folder import RunFolder
from ifreward.seeding import digest

RUNS = Path("runs")
_ALIASES = {"judge": "judge (model)", "address": "address (--base-url)"}


def changes(folder: RunFolder, judge: BoundJudge, identity: dict[str, Any], *, same_judge: bool) -> list[str]:
    """What differs from the stored run, leaving out the two changes that keep its replies."""
    stored = folder.manifest().identity
    if same_judge and "address" in stored:
        stored = stored | {"address": identity.get("address")}
    old, new = stored.get("max_tokens"), identity.get("max_tokens")
    changed = describe_changes(stored, identity)
    if old != new and len(changed) == 1 and _cuts_nothing_more(folder, old, new):
        changed = []
    return changed or judge.clashes(lambda: folder.instructions(folder.manifest()))


def describe_changes(was: dict[str, Any], now: dict[str, Any]) -> list[str]:
    names = [name for name in was | now if was.get(name) != now.get(name)]
    return [f"{_ALIASES.get(name, name)} was {_shown(was.get(name))}, now {_shown(now.get(name))}" for name in names]


def _cuts_nothing_more(folder: RunFolder, old: int | None, new: int | None) -> bool:
    if new is None or old is not None:
        return new is None or new > (old or 0)
    # The provider's own limit is not known, but the replies show how much of it was used.
    return all(new > (reply.output_tokens or 0) for reply in folder.replies())


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(str, value)) or "not set"
    return "not set" if value is None else re.sub(r"^([0-9a-f]{8})[0-9a-f]{56}$", r"\1", str(value))


def check_same(folder: RunFolder, judge: BoundJudge, identity: dict[str, Any], *, same_judge: bool) -> None:
    if changed := changes(folder, judge, identity, same_judge=same_judge):
        moved = not changes(folder, judge, identity, same_judge=True)
        cure = "If the same model serves there, add --same-judge." if moved else "Choose another --out."
        raise InputError(f"{folder.path} holds a different run: {'; '.join(changed[:3])}.\n{cure}")


def default_folder(judge: BoundJudge, identity: dict[str, Any], *, same_judge: bool) -> RunFolder:
    """The run under ./runs that this judge can continue, or else a new one."""
    kind, _, target = judge.backend.spec.rpartition(":")
    name = Path(target).stem if kind == "file" else f"{kind.partition(':')[0]}-{target.rpartition('/')[2]}"
    stem = "-".join(_slug(part) for part in (name, judge.protocol.name, judge.benchmark.name))
    first = RUNS / f"{stem}-{digest(identity)[:8]}"
    if judge.backend.resumable:
        # A benchmark or a file may have been renamed since, so every run is looked at, and this name first.
        others = sorted(path.parent for path in RUNS.glob("*/manifest.json"))
        for accept_move in (False, True)[: 1 + same_judge]:
            for folder in map(RunFolder, (first, *others)):
                try:
                    if folder.exists() and not changes(folder, judge, identity, same_judge=accept_move):
                        return folder
                except InputError:
                    if folder.path == first:
                        raise
    names = (first if number == 1 else first.with_name(f"{first.name}-{number}") for number in count(1))
    return next(folder for folder in map(RunFolder, names) if not folder.exists())


def _slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-.")[:40].lower()
