"""The fake model's replies to forecast calls."""

import json
import random
import re

from tests.fakes.replies import FakeReplyGenerator, parse_tag

SEGMENTS = {"Loyal readers": 20, "Casual buyers": 50, "Students": 30}
OPINION = {"Strongly against": 15, "Against": 25, "Undecided": 30, "For": 20, "Strongly for": 10}


def parse_list_items(tag, prompt):
    """Return the list items inside the element `tag`, without their bullets or numbers."""
    return re.findall(r"^(?:-|\d+\.|\[\d+\]) (.+)", parse_tag(tag, prompt), re.MULTILINE)


def parse_question(prompt):
    return parse_tag("question", prompt)


def _get_default_weight(group, option, prompt):
    return OPINION.get(option, len(option))


class ForecastReplyGenerator(FakeReplyGenerator):
    """`belief(group, option, prompt)` returns a weight. `noise` is a standard deviation."""

    def __init__(self, belief=None, noise=0.0, seed=0):
        self.belief = belief or _get_default_weight
        self.noise = noise
        self._noise_rng = random.Random(seed)

    def build_audience_reply(self, call):
        return {
            "audience": [
                {"name": name, "description": "Buys", "percent": percent}
                for name, percent in SEGMENTS.items()
            ]
        }

    def build_answers_reply(self, call):
        options = parse_list_items("options", call.prompt)
        answers = []
        for item in parse_list_items("groups", call.prompt):
            group = item.partition(":")[0]
            weights = [self.belief(group, option, call.prompt) for option in options]
            shares = [
                100 * weight / sum(weights) + self._noise_rng.gauss(0, self.noise)
                for weight in weights
            ]
            percent = [round(min(100, max(0, share)), 2) for share in shares]
            answers.append({"group": group, "why": "It depends.", "percent": percent})
        return {"answers": answers}

    def build_ballots_reply(self, call):
        items = parse_list_items("characters", call.prompt)
        # A duplicate name has a number in parentheses, which is part of the handle.
        names = [re.split(r" \((?!\d+\))", item)[0] for item in items]
        options = parse_list_items("options", call.prompt)
        return {
            "ballots": [
                {"who": name, "choice": call.rng.choice(options), "reason": "It suits me."}
                for name in names
            ]
        }

    def build_chances_reply(self, call):
        prediction_count = len(parse_list_items("predictions", call.prompt))
        return {"chances": [80, 30, 60, 10, 55][:prediction_count]}

    def build_concerns_reply(self, call):
        return {"concerns": ["The rise is too steep", "Nobody was asked", "Never raised"]}

    def build_raised_reply(self, call):
        objection = parse_list_items("objections", call.prompt)[0]
        return {"raised": [{"post": 1, "objection": objection}]}


def get_replies(server, kind):
    return [json.loads(request.reply) for request in server.get_requests(kind)]
