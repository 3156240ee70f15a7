"""Synthetic backtest cases, and fake models that forecast them with a known error."""

import json
import random

from tests.fakes.forecast_replies import OPINION, ForecastReplyGenerator, parse_question

OPTIONS = ["Agree", "Disagree", "Pass"]


def get_listed_model_spec(server, name="gpt-5"):
    return f"openai:{name}@{server.url}/v1"


def parse_json_output(result):
    return json.loads(result.stdout)


def generate_true_shares(question):
    rng = random.Random(question)
    weights = [rng.uniform(1, 3) ** 3 for _ in OPTIONS]
    return [weight / sum(weights) for weight in weights]


def generate_true_shift(message):
    return random.Random(message).uniform(-9, 9)


def write_cases(path, topic_list):
    path.write_text("".join(json.dumps(topic) + "\n" for topic in topic_list))
    return path


def build_poll_topics(topic_count=3, case_count=4):
    return [
        {
            "id": f"topic-{topic_index}",
            "seed": f"Harbor Town debates plan {'ABCDEFGH'[topic_index]}.",
            "population": "Adults in Harbor Town",
            "credit": "Made up",
            "questions": [
                {"text": text, "options": OPTIONS, "truth": generate_true_shares(text), "n": 7919}
                for text in (f"Claim {topic_index}.{index}" for index in range(case_count))
            ],
        }
        for topic_index in range(topic_count)
    ]


def build_message_topics(topic_count=2, case_count=4):
    return [
        {
            "id": f"policy-{topic_index}",
            "statement": f"Harbor Town should adopt plan {'ABCDEFGH'[topic_index]}",
            "control": {"mean": 47.31, "n": 7919},
            "messages": [
                {"text": text, "shift": generate_true_shift(text), "se": 2.718, "n": 90}
                for text in (f"Speech {topic_index}.{index}" for index in range(case_count))
            ],
        }
        for topic_index in range(topic_count)
    ]


def _get_prompt_shift(prompt):
    news = prompt.partition("<news>")[2].partition("</news>")[0]
    return generate_true_shift(news) if news else 0


class OracleReplyGenerator(ForecastReplyGenerator):
    """Replies with the true values. `exaggeration` scales their distance from uniform."""

    def __init__(self, noise=0.0, exaggeration=1.0):
        super().__init__(self._get_option_weight, noise)
        self._exaggeration = exaggeration

    def _get_option_weight(self, group, option, prompt):
        if option in OPINION:  # Moving 1% between the extremes shifts support by 0.8 points.
            direction = {"Strongly against": -1, "Strongly for": 1}.get(option, 0)
            return 20 + direction * _get_prompt_shift(prompt) / 0.8
        share = generate_true_shares(parse_question(prompt))[OPTIONS.index(option)]
        return max(0, 1 / 3 + self._exaggeration * (share - 1 / 3))

    def build_points_reply(self, call):
        return {"points": _get_prompt_shift(call.prompt)}


def create_keyword_sensitive_generator(word, segment=None, noise=2.0, seed=0):
    """Return a generator whose public, or one `segment`, opposes prompts that contain `word`."""

    def get_option_weight(group, option, prompt):
        is_affected = word in prompt and segment in (None, group)
        return OPINION.get(option, 1) * (
            0.2 if is_affected and option.lower().endswith("for") else 1
        )

    return ForecastReplyGenerator(get_option_weight, noise, seed)
