"""What a judge said: the only thing that a run stores per request."""

from enum import StrEnum
from typing import NamedTuple

from pydantic import ConfigDict

from ifreward.records.base import Record


class Failure(StrEnum):
    """Why a request gave no complete verdict."""

    # The call failed; a resumed run asks again.
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    ABORTED = "aborted"
    ERROR = "error"
    # The judge's result; asked again only when the user says so.
    CUT_OFF = "cut_off"
    FILTERED = "filtered"
    TOO_LONG = "too_long"
    REJECTED = "rejected"
    MISSING = "missing"
    INVALID = "invalid"
    # Found when a reply is read, and never stored.
    UNREADABLE = "unreadable"
    INCOMPLETE = "incomplete"
    OFF_SCALE = "off_scale"


TRANSIENT = frozenset(
    {
        Failure.TIMEOUT,
        Failure.CONNECTION,
        Failure.RATE_LIMITED,
        Failure.SERVER_ERROR,
        Failure.ABORTED,
        Failure.ERROR,
    }
)


class Question(NamedTuple):
    """What a request is about: responses by id, in the order shown, and one constraint or all."""

    responses: tuple[str, ...]
    constraint: int | None = None


class Slot(NamedTuple):
    """The place of a request in a run."""

    instruction: str
    question: Question
    repeat: int = 0


Value = float | str | list[bool] | list[float]


class Answer(Record):
    """What a back end returns: a model's `text`, or the `value` that a function or reward model gave."""

    model_config = ConfigDict(allow_inf_nan=False)

    text: str | None = None
    value: Value | None = None
    failure: Failure | None = None
    detail: str | None = None
    reasoning: str | None = None
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None
    max_tokens: int | None = None


class Reply(Answer):
    """One line of replies.jsonl: an answer, and the request that it answers."""

    model_config = ConfigDict(cache_strings="keys")

    key: str
    instruction: str
    responses: tuple[str, ...]
    constraint: int | None = None
    repeat: int = 0

    @property
    def slot(self) -> Slot:
        return Slot(self.instruction, Question(self.responses, self.constraint), self.repeat)
