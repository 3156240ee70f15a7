"""Backtest cases: their JSON Lines format, and seeded sampling."""

import json
import random
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from swarmfish_tui.config.user_files import read_text_file
from swarmfish_tui.config.yaml_files import validate_model
from swarmfish_tui.domain.errors import InputError, InvalidFile
from swarmfish_tui.domain.limits import MAX_FILE_BYTES
from swarmfish_tui.domain.public import Segments, Shares, normalize_weights
from swarmfish_tui.domain.record import StrictModel
from swarmfish_tui.domain.resume_keys import register_stored_name
from swarmfish_tui.objections.backtest.cases import ObjectionCase
from swarmfish_tui.util.containers import interleave_round_robin
from swarmfish_tui.util.text import strip_controls, strip_json_controls

_SHARE_SUM_TOLERANCE = 0.03
_FORMAT_HINT = "The file must be JSON Lines, with one topic on each line"


def _normalize_observed_shares(shares: Shares) -> Shares:
    total = sum(shares)
    relative_error = min(abs(total - 1), abs(total / 100 - 1))
    if min(shares, default=0) < 0 or relative_error > _SHARE_SUM_TOLERANCE:
        raise ValueError(f"shares must add up to 1 or 100, not {total:g}")
    return normalize_weights(shares)


CaseText = Annotated[str, Field(min_length=1, max_length=10_000)]
ObservedShares = Annotated[Shares, AfterValidator(_normalize_observed_shares)]


class _CaseModel(StrictModel):
    model_config = ConfigDict(extra="ignore")


class PollCase(_CaseModel):
    """A question, and the shares in which `n` real respondents chose each option."""

    text: CaseText
    options: list[CaseText] = Field(min_length=2, max_length=12)
    truth: ObservedShares
    n: int | None = Field(default=None, ge=1)
    groups: dict[str, ObservedShares] = {}

    @model_validator(mode="after")
    def _validate_share_counts(self) -> Self:
        if any(len(shares) != len(self.options) for shares in (self.truth, *self.groups.values())):
            raise ValueError("truth and groups must hold one share for each option")
        return self


class MessageCase(_CaseModel):
    """A message, and the measured shift in support with its standard error."""

    text: CaseText
    shift: float = Field(ge=-100, le=100)
    se: float = Field(default=0, ge=0)


class _BaseTopic(_CaseModel):
    id: CaseText
    population: str = Field(default="", max_length=500)
    groups: Segments = []
    credit: str = ""


class PollTopic(_BaseTopic):
    seed: CaseText
    questions: list[PollCase] = Field(min_length=1)


class MessageTopic(_BaseTopic):
    statement: CaseText
    messages: list[MessageCase] = Field(min_length=1)


type BacktestTopic = PollTopic | MessageTopic


@register_stored_name(
    "Blind", text="text", proposition="proposition", population="population", groups="groups"
)
@dataclass(frozen=True)
class TopicInput:
    """A topic without its answers, which is all that a model may read."""

    text: str
    proposition: str
    population: str
    groups: Segments


def build_topic_input(topic: BacktestTopic) -> TopicInput:
    return TopicInput(
        text=topic.seed if isinstance(topic, PollTopic) else topic.statement,
        proposition="" if isinstance(topic, PollTopic) else topic.statement,
        population=topic.population,
        groups=topic.groups,
    )


def get_cases(topic: BacktestTopic) -> list[PollCase] | list[MessageCase]:
    return topic.questions if isinstance(topic, PollTopic) else topic.messages


def read_cases(path: Path) -> list[BacktestTopic | ObjectionCase]:
    """Read one topic from each line of `path` that is not blank."""
    text = strip_json_controls(strip_controls(read_text_file(path, MAX_FILE_BYTES)))
    topics: dict[str, BacktestTopic | ObjectionCase] = {}
    # `splitlines` would also split at U+2028, which a JSON string may contain.
    for line_number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        source = f"{path}, line {line_number}"
        topic = _parse_topic(line, source)
        if topic.id in topics:
            raise InvalidFile(source, [("id", f"{topic.id} is used twice")])
        topics[topic.id] = topic
    if not topics:
        raise InputError(f"{path} contains no cases.")
    return list(topics.values())


def _parse_topic(line: str, source: str) -> BacktestTopic | ObjectionCase:
    try:
        data = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = error.msg if isinstance(error, json.JSONDecodeError) else error
        raise InvalidFile(source, [("", f"invalid JSON: {reason}. {_FORMAT_HINT}")]) from None
    if not isinstance(data, dict) or not data.keys() & {"questions", "messages", "objections"}:
        problem = f"expected an object with `questions`, `messages` or `objections`. {_FORMAT_HINT}"
        raise InvalidFile(source, [("", problem)])
    values = {key: value for key, value in data.items() if value is not None}
    if "objections" in values:
        return validate_model(ObjectionCase, values, source)
    if "questions" in values:
        return validate_model(PollTopic, values, source)
    return validate_model(MessageTopic, values, source)


def sample_cases(
    topics: list[BacktestTopic], limit: int | None, random_seed: int
) -> list[BacktestTopic]:
    """Sample `limit` cases evenly across `topics`. A larger limit extends a smaller sample."""
    if limit is None:
        return topics

    def shuffle_items[T](items: list[T], *salt: str) -> list[T]:
        return random.Random(repr((random_seed, *salt))).sample(items, len(items))

    case_keys_by_topic = [
        shuffle_items([(topic.id, index) for index in range(len(get_cases(topic)))], topic.id)
        for topic in shuffle_items(sorted(topics, key=lambda topic: topic.id))
    ]
    selected_keys = set(interleave_round_robin(case_keys_by_topic)[:limit])
    sampled_topics = []
    for topic in topics:
        indexed_cases = enumerate(get_cases(topic))
        if cases := [case for index, case in indexed_cases if (topic.id, index) in selected_keys]:
            field_name = "questions" if isinstance(topic, PollTopic) else "messages"
            sampled_topics.append(topic.model_copy(update={field_name: cases}))
    return sampled_topics
