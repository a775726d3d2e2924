"""OpenAI's batch API, which several other providers copy, through litellm."""

import json
import os
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from ifreward.backends.base import BatchApi, BatchStatus
from ifreward.backends.remote.faults import BatchRefused, CallFailed, from_status, message_in
from ifreward.backends.remote.litellm_setup import as_fault, load_litellm
from ifreward.console import log
from ifreward.errors import IfrewardError, InputError, RunStopped
from ifreward.records.reply import Answer, Failure
from ifreward.records.request import Request

if TYPE_CHECKING:
    from ifreward.backends.remote.provider import Provider

_ENDPOINT = "/v1/chat/completions"
_ENDED = ("completed", "failed", "expired", "cancelled")
_PAGES_SEARCHED = 20


class OpenAiBatch(BatchApi):
    def __init__(self, provider: "Provider") -> None:
        self._provider, self._litellm = provider, load_litellm()
        _, name, _, url = provider.route
        # With no address of its own, another provider's requests would go to OpenAI.
        if name != "openai" and not (name in self._litellm.openai_compatible_providers and (url or provider.urls)):
            raise InputError(f"--batch works with OpenAI-compatible providers, and {name} is not one. Leave it out.")
        self._mapped: dict[str, Any] | None = None

    def line(self, request: Request) -> bytes:
        if self._mapped is None:
            self._mapped = self._parameters()
        body = {"model": self._provider.route[0], "messages": request.prompt} | self._mapped
        line = {"custom_id": request.key, "method": "POST", "url": _ENDPOINT, "body": body}
        return json.dumps(line, ensure_ascii=False).encode() + b"\n"

    def _parameters(self) -> dict[str, Any]:
        """The settings under the names that this model takes, as a live call would send them."""
        provider, parameters = self._provider, self._provider.parameters
        try:
            mapped = self._litellm.utils.get_optional_params(
                model=provider.route[0],
                custom_llm_provider=provider.route[1],
                **provider.arguments(parameters),
            )
        except Exception as error:
            fault = as_fault(error)
            if isinstance(fault, CallFailed) and provider.gives_up_default(fault, parameters):
                return self._parameters()
            raise InputError(f"{provider.spec} does not accept these settings ({fault}).") from None
        mapped |= mapped.pop("extra_body", None) or {}
        return {name: value for name, value in mapped.items() if name not in ("stream", "max_retries", "extra_headers")}

    async def upload(self, lines: bytes) -> str:
        file = await self._call(self._litellm.acreate_file, file=("ifreward.jsonl", lines), purpose="batch")
        return str(file.id)

    async def start(self, file_id: str) -> str:
        # Never retried: a reply that was lost does not mean that no job was made.
        job = await self._call(
            self._litellm.acreate_batch,
            retry=False,
            input_file_id=file_id,
            endpoint=_ENDPOINT,
            completion_window="24h",
        )
        return str(job.id)

    async def find(self, file_id: str) -> str | None:
        after = None
        for _ in range(_PAGES_SEARCHED):
            page = await self._call(self._litellm.alist_batches, after=after, limit=100)
            for job in page.data:
                if job.input_file_id == file_id:
                    return str(job.id)
            if not page.data or not getattr(page, "has_more", False):
                break
            after = page.data[-1].id
        return None

    async def status(self, job_id: str) -> BatchStatus:
        job = await self._call(self._litellm.aretrieve_batch, batch_id=job_id)
        problems = [each.message or each.code for each in getattr(job.errors, "data", None) or ()]
        return BatchStatus(
            ended=job.status in _ENDED,
            words=self._provider.secrets.scrub(f"{job.status}{f': {problems[0]}' if problems else ''}"),
            files=[each for each in (job.output_file_id, job.error_file_id) if each],
        )

    async def answers(self, file_id: str) -> dict[str, Answer]:
        file = await self._call(self._litellm.afile_content, file_id=file_id)
        sent, answers, damaged = self._provider.parameters, {}, 0
        for text in file.content.splitlines():
            try:
                if text.strip():
                    line = json.loads(text)
                    answers[line["custom_id"]] = self._answer(line, sent)
            except (ValueError, LookupError, TypeError, AttributeError):
                damaged += 1
        if damaged and not answers:
            raise RunStopped(f"The batch result {file_id} cannot be read.")
        if damaged:
            log.warning("The batch result %s has %d damaged line%s.", file_id, damaged, "s" * (damaged > 1))
        return answers

    def _answer(self, line: dict[str, Any], sent: dict[str, Any]) -> Answer:
        provider, response = self._provider, line.get("response")
        try:
            if not response:
                raise CallFailed(Failure.ABORTED, message_in(line.get("error") or "the batch gave no response"))
            if response.get("status_code", 200) != 200:
                raise from_status(response["status_code"], {}, response.get("body") or line.get("error"))
            answer = provider.checked(provider.read(response.get("body")))
        except CallFailed as error:
            if (
                error.failure == Failure.REJECTED
                and "temperature" in error.detail
                and provider.options.temperature is None
            ):
                provider.gives_up_default(error, sent | {"temperature": 0})
                error.failure = Failure.ERROR  # To be asked again without it.
            answer = error.spent or provider.failed(error)
        except IfrewardError as error:
            answer = provider.failed(CallFailed(Failure.ERROR, str(error)))
        return answer.model_copy(update={"cost_usd": answer.cost_usd and answer.cost_usd * self.price_factor})

    async def _call(self, function: Callable[..., Awaitable[Any]], *, retry: bool = True, **arguments: Any) -> Any:
        provider = self._provider
        _, owner, key, url = provider.route
        if owner != "openai":  # The client would fall back on OpenAI's key and address.
            key = key or os.environ.get(f"{owner.upper()}_API_KEY") or "EMPTY"
            url = url or provider.urls[0]
        connection = {name: value for name, value in (("api_key", key), ("api_base", url)) if value}

        async def attempt() -> Any:
            try:
                return await function(custom_llm_provider="openai", **(connection | provider.connection), **arguments)
            except Exception as error:
                raise as_fault(error) from None

        retrying = AsyncRetrying(
            retry=retry_if_exception(lambda error: isinstance(error, CallFailed) and error.transient),
            stop=stop_after_attempt(1 + retry * provider.options.max_retries),
            wait=provider.wait_before_retry,
            reraise=True,
        )
        try:
            return await retrying(attempt)
        except CallFailed as error:
            stop = RunStopped if error.transient else BatchRefused
            raise stop(f"The batch API failed ({provider.failed(error).detail}).") from None
        except IfrewardError as error:
            raise BatchRefused(provider.secrets.scrub(str(error))) from None
