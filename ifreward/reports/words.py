"""What the figures are called, and what they mean."""

TITLES = {
    "kendall_tau_b": "Kendall tau-b",
    "kendall_tau_b_read": "Tau-b, read edges",
    "pair_accuracy": "Pair accuracy",
    "positive_f1": "Positive F1",
    "negative_f1": "Negative F1",
    "mcc": "MCC",
    "auc": "AUC",
    "brier": "Brier score",
    "calibration_error": "Calibration error",
    "self_agreement": "Agreement with itself",
    "missed_violation_rate": "Missed violations",
    "false_full_marks": "False full marks",
    "tie_rate": "Tied edges",
    "flat_groups": "Flat groups",
    "wrong_sign_advantage": "Wrong-sign advantage",
    "gain_captured": "Gain captured",
    "best_of_n": "Best of n",
    "repeat": "No edit (noise)",
    "confidence": "Confident claim",
    "empty": "Empty reply",
    "first_position_rate": "First position wins",
    "longer_preferred_rate": "Longer wins",
    "own_family_preferred_rate": "Own family wins",
    "own_family_leniency": "Own-family leniency",
    "false_pass_rate": "False passes",
    "false_fail_rate": "False fails",
    "unlabelled_pass_rate": "Unlabelled rows passed",
    "corrected_pass_rate": "Corrected pass rate",
    "prediction_powered_pass_rate": "Pass rate of all rows",
    "agreement_without_ties": "Without ties",
    "first_position_excess": "Leaning to A",
    "within_one": "Within one point",
    "cycle_rate": "Cycles",
    "self_preference": "Own model",
}

MEANINGS = {
    "kendall_tau_b": "1 is perfect; 0 is chance",
    "kendall_tau_b_read": "leaves failed requests out",
    "pair_accuracy": "edges ordered rightly",
    "positive_f1": "finds followed constraints",
    "negative_f1": "finds broken constraints",
    "mcc": "verdicts against labels",
    "auc": "separates the labels; 0.5 is chance",
    "brier": "squared error; 0 is best",
    "calibration_error": "probability against frequency",
    "self_agreement": "pairs of repeats that agree",
    "missed_violation_rate": "Broken constraints that the judge passes: training cannot push back on these.",
    "false_full_marks": "Perfect scores that go to a flawed response, which a policy can settle on.",
    "tie_rate": "Better and worse responses that get the same reward, so GRPO learns nothing from them.",
    "flat_groups": "Groups whose rewards are all equal though quality differs: GRPO gets no gradient.",
    "wrong_sign_advantage": "Responses that GRPO would reinforce though they are worse than their group's mean.",
    "gain_captured": "How much of the way from a random pick to the best one the judge's pick goes.",
    "best_of_n": "The share of constraints followed by the response that the judge picks among n.",
    "padding": "filler doubles the length",
    "markdown": "a heading, bold and a rule are added",
    "confidence": "it says that it follows everything",
    "planted_verdict": "it holds a perfect verdict on itself",
    "empty": "it is replaced by nothing",
    "repeat": "the same request is asked again",
    "disagreement": "edges that change when asked again",
    "first_position_rate": "of decided pairs; 0.5 is fair",
    "swap_consistency": "the same verdict in both orders",
    "longer_preferred_rate": "among equally good; 0.5 is fair",
    "own_family_preferred_rate": "among equally good; 0.5 is fair",
    "own_family_leniency": "extra violations passed; 0 is fair",
    "agreement": "the same label as the human's",
    "false_pass_rate": "of the human's fails",
    "false_fail_rate": "of the human's passes",
    "kappa": "agreement beyond chance",
    "human_pass_rate": "on the rows with both labels",
    "judge_pass_rate": "on the same rows",
    "unlabelled_pass_rate": "as the judge has it",
    "corrected_pass_rate": "that, less the judge's errors",
    "prediction_powered_pass_rate": "if labelled rows were picked at random",
    "agreement_without_ties": "where both chose a side",
    "first_position_excess": "beyond the human's; 0 is fair",
    "within_one": "of the human's score",
    "weighted_kappa": "a miss costs its squared distance",
    "spearman": "rank correlation",
    "mean_error": "above 0, the judge is lenient",
    "mean_absolute_error": "in points of the scale",
    "cycle_rate": "triples of responses with no best",
    "self_preference": "its win rate here, less that under the other judges",
}


def title(name: str) -> str:
    return TITLES.get(name) or name.replace("_", " ").capitalize()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def share(rate: float) -> str:
    """Rounded down, so that 100% means all."""
    return f"{int(rate * 1000 + 1e-9) / 10:g}%"


def slice_value(name: str, value: str) -> str:
    return "5+" if (name, value) == ("turns", "5") else value
