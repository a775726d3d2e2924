"""An OpenAI-style chat completion becomes an answer."""

import math
from typing import Any

from ifreward.backends.remote.faults import CallFailed, message_in
from ifreward.records.reply import Answer, Failure

_FAILURES = {
    **dict.fromkeys(("length", "max_tokens", "model_context_window_exceeded"), Failure.CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "sensitive"), Failure.FILTERED),
    **dict.fromkeys(("abort", "aborted", "error", "cancelled", "insufficient_system_resource"), Failure.ABORTED),
}


def read_completion(body: Any) -> Answer:
    """A body that holds no completion is a failed call, whatever its status was."""
    try:
        choice = body["choices"][0]
        message = choice["message"]
        # litellm rewrites a finish reason that it does not know to "stop".
        native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
        reasons = [str(reason).lower() for reason in (native, choice.get("finish_reason"))]
        reason = next((each for each in reasons if each in _FAILURES), None)
        refusal = message.get("refusal") or (message.get("provider_specific_fields") or {}).get("refusal")
        failure = _FAILURES[reason] if reason else Failure.FILTERED if refusal else None
        return Answer(
            text=_text(message.get("content")),
            reasoning=_text(message.get("reasoning_content") or message.get("reasoning")) or None,
            failure=failure,
            detail=failure and str(refusal or f"finish reason {reason}")[:400],
            model=str(body.get("model") or "") or None,
            **read_usage(body.get("usage")),
        )
    except (LookupError, TypeError, AttributeError, ValueError):
        raise CallFailed(Failure.SERVER_ERROR, f"the reply holds no completion: {message_in(body)}") from None


def yes_and_no(body: Any) -> list[float] | None:
    """The probabilities of Yes and of No, in any spelling, as the first token. None without logprobs."""
    try:
        first = body["choices"][0]["logprobs"]["content"][0]
        shares = {"yes": 0.0, "no": 0.0}
        for candidate in first["top_logprobs"]:
            word, logprob = candidate["token"].strip(" Ġ▁").lower(), candidate["logprob"]
            if word in shares and logprob is not None and not math.isnan(logprob):  # JSON writes -inf as null.
                shares[word] += math.exp(min(0.0, logprob))
    except (LookupError, TypeError, AttributeError):
        return None
    return list(shares.values()) if first["top_logprobs"] else None


def read_usage(usage: Any) -> dict[str, Any]:
    """Nothing where a server reports no usage, which litellm shows as zeros."""
    given, written = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    if not (given or written):
        return {}
    return {
        "input_tokens": given,
        "output_tokens": written,
        "cached_tokens": _count(usage.get("prompt_tokens_details"), "cached_tokens") or None,
        "reasoning_tokens": _count(usage.get("completion_tokens_details"), "reasoning_tokens") or None,
    }


def _count(fields: Any, name: str) -> int:
    """An odd count is no reason to throw away a reply that is paid for."""
    try:
        return max(0, int(fields[name]))
    except (LookupError, TypeError, ValueError, OverflowError):
        return 0


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return str(content or "")
