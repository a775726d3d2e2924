import pytest

import ifreward
from tests.support.benchmarks import write_benchmark
from tests.support.models import mixed_lengths, plain_rewards, save_model, torch
from tests.support.shared import needs

needs("trl", "pip install trl")


@pytest.mark.filterwarnings("ignore")
def test_a_real_grpo_step_trains_on_the_reward_model_that_was_measured():
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    report = ifreward.evaluate(save_model("judge"), write_benchmark(mixed_lengths()))
    save_model("policy", chat=True, seed=1)
    seen = []

    def spy(prompts, completions, **columns):
        seen.extend(completion[0]["content"] for completion in completions)
        return [0.0] * len(prompts)

    prompt = [{"role": "user", "content": "Say something."}]
    sizes = {"per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 8, "max_steps": 1}
    quiet = {"report_to": "none", "save_strategy": "no", "logging_steps": 1, "use_cpu": True, "bf16": False}
    trainer = GRPOTrainer(
        model="policy",
        reward_funcs=[ifreward.rewards.for_trl(report.run), spy],
        args=GRPOConfig("out", learning_rate=0.01, **sizes, **quiet),
        train_dataset=Dataset.from_list([{"prompt": prompt, "constraints": ["Be brief."]}]),
    )
    before = [each.detach().clone() for each in trainer.model.parameters()]
    trainer.train()

    row = {"id": "a", "messages": prompt, "responses": [{"id": at, "text": text} for at, text in enumerate(seen)]}
    logged = trainer.state.log_history[0]
    assert logged["rewards/ifreward/mean"] == pytest.approx(sum(plain_rewards("judge", [row]).values()) / 4, abs=1e-4)
    assert logged["ifreward/failed"] == 0
    assert not all(map(torch.equal, before, trainer.model.parameters()))
