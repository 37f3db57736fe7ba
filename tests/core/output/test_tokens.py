"""The token estimate, against a slow count of the same features."""

import random
import re

import pytest

from budgetlint.core.output.output import Output
from budgetlint.core.output.tokens import CLAUDE, CLAUDE_4_6, FOUR_BYTES, estimator_for

PIECE = re.compile(r"[A-Za-z]+|[0-9]+|[!-/:-@\[-`{-~]+|[ \t]{2,}|\n|[^\x00-\x7f]")
FEATURES = (PIECE, "[a-z]", "[A-Z]", "[a-z][A-Z]")


@pytest.mark.parametrize("estimator", [CLAUDE, CLAUDE_4_6])
def test_the_count_is_the_weighted_sum_of_four_features(estimator):
    chance = random.Random(1)
    for _ in range(200):
        text = "x" + "".join(chance.choices("abcXY019_.-  \t\n\ré語😀", k=chance.randrange(900)))
        counts = (len(re.findall(feature, text)) for feature in FEATURES)
        expected = sum(w * n for w, n in zip(estimator.weights, counts, strict=True))
        assert estimator.count(text) == round(expected)


def test_a_huge_output_is_sampled_from_end_to_end():
    class Watched(Output):
        bytes_read = 0

        def read(self, start=0, stop=None):
            data = super().read(start, stop)
            self.bytes_read += len(data)
            return data

    words, numbers = "the quick brown fox\n", "1.2.3 4,5,6 [7] 8:9\n"
    output = Watched(words * 200_000 + numbers * 200_000)
    expected = 2000 * (CLAUDE.count(words * 100) + CLAUDE.count(numbers * 100))
    assert CLAUDE.count(output) == pytest.approx(expected, rel=0.02)
    assert output.bytes_read <= 256 * 1024


def test_a_size_alone_is_divided_by_the_median():
    assert [each.of_size(9000) for each in (CLAUDE, CLAUDE_4_6, FOUR_BYTES)] == [4000, 2840, 2250]
    assert (FOUR_BYTES.count("héllo"), CLAUDE.count(""), CLAUDE.count(" ")) == (2, 0, 1)


@pytest.mark.parametrize(
    ("model", "estimator"),
    [
        (None, CLAUDE),
        ("opus", CLAUDE),
        ("sonnet[1m]", CLAUDE),
        ("claude-opus-4-7[1m]", CLAUDE),
        ("claude-fable-5", CLAUDE),
        ("claude-opus-4-6", CLAUDE_4_6),
        ("anthropic/claude-sonnet-4.5", CLAUDE_4_6),
        ("claude-sonnet-4-20250514", CLAUDE_4_6),
        ("us.anthropic.claude-3-5-haiku-20241022-v1:0", CLAUDE_4_6),
        ("gpt-5.5", FOUR_BYTES),
        ("gemini-3-pro", FOUR_BYTES),
    ],
)
def test_a_model_is_told_by_its_name(model, estimator):
    assert estimator_for(model) is estimator
