"""--max-cost: a call starts only if the most that it is likely to cost still fits."""

from ifreward.backends.base import rough_tokens
from ifreward.errors import InputError, RunStopped
from ifreward.judges.bound import BoundJudge
from ifreward.money import dollars
from ifreward.records.prices import Prices
from ifreward.records.request import Request
from ifreward.runs.stored import Spending

# The token estimate is rough, and writing to a provider's cache costs a quarter more.
_INPUT_MARGIN = 1.5
_OUTPUT_MARGIN = 2


class Budget:
    """`limit` covers the whole run, with what earlier starts spent."""

    def __init__(self, limit: float, judge: BoundJudge, spending: Spending, price_factor: float = 1) -> None:
        self._limit, self._judge, self._spending, self._factor = limit, judge, spending, price_factor
        self._prices = check_priced(judge)
        self.held = 0.0

    def allowance(self, request: Request) -> float:
        """With --max-tokens, the output cannot cost more. Without, it is twice the longest so far."""
        likely = max(self._judge.protocol.typical_output_tokens(request.case), self._spending.longest_output)
        output = self._judge.max_tokens or _OUTPUT_MARGIN * likely
        estimate = self._prices.cost(_INPUT_MARGIN * rough_tokens(request.prompt_text), output)
        return max(estimate * self._factor, self._spending.dearest)

    def fits(self, allowance: float) -> bool:
        return not self._is_blind and self._spent + self.held + allowance <= self._limit + 1e-12

    @property
    def _is_blind(self) -> bool:
        return 0 < self._spending.unpriced == self._spending.answers

    @property
    def _spent(self) -> float:
        """A reply that came with no token counts is taken to cost as much as the dearest."""
        return self._spending.spent + self._spending.unpriced * self._spending.dearest

    def exhausted(self, allowance: float) -> RunStopped:
        if self._is_blind:
            return RunStopped("The judge reports no token counts, so --max-cost cannot be kept. Leave it out.")
        return RunStopped(
            f"Stopped at the budget of {dollars(self._limit)}: {dollars(self._spent)} is spent, and the "
            f"next call could cost {dollars(allowance)}. Raise --max-cost to go on."
        )


def check_priced(judge: BoundJudge) -> Prices:
    if (prices := judge.backend.prices()) is None:
        cure = "Give --input-price and --output-price" if "input_price" in judge.backend.accepts else "Leave it out"
        raise InputError(f"--max-cost needs prices, and none are known for {judge.backend.spec}. {cure}.")
    return prices
