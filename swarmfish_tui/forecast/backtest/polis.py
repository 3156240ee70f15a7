"""Poll cases built from the Polis open data (compdemocracy/openData, CC BY 4.0)."""

import csv
import io
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import httpx2
from pydantic_core import to_json

from swarmfish_tui.config.paths import get_cache_directory
from swarmfish_tui.config.user_files import decode_text
from swarmfish_tui.documents.web import read_response_body
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.public import normalize_weights
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.forecast.backtest.cases import PollCase, PollTopic
from swarmfish_tui.storage.files import write_atomically
from swarmfish_tui.util.text import collapse_whitespace, strip_controls

# A fixed commit, so that all users' scores are on the same cases.
_DEFAULT_SOURCE_URL = (
    "https://raw.githubusercontent.com/compdemocracy/openData/"
    "ddbf0a0bcc13e71549e1317cc0493ad71b002677"
)
_CREDIT = "Polis, The Computational Democracy Project (compdemocracy/openData), CC BY 4.0"
_OPTIONS_BY_VOTE = {"1": "Agree", "-1": "Disagree", "0": "Pass"}
_COMMENT_COLUMNS = ("comment-id", "moderated", "comment-body")
_REJECTED_BY_MODERATOR = "-1"
_MAX_STATEMENTS = 15
_MIN_VOTES = 30
_TIMEOUT_SECONDS = 30
# The seed text and the population of each conversation.
CONVERSATIONS = {
    "15-per-hour-seattle": (
        "In 2014 Seattle decides to lift its minimum wage, in steps, to $15 an hour.",
        "People who chose to join an online debate about the wage law",
    ),
    "bowling-green.american-assembly": (
        "In 2018 the people of Bowling Green, Kentucky, are asked how to improve their city.",
        "Local residents who chose to join an online town meeting",
    ),
    "brexit-consensus": (
        "In 2017, a year after the referendum, Britain is negotiating to leave the EU.",
        "People in Britain who chose to join an online debate about Brexit",
    ),
    "canadian-electoral-reform": (
        "In 2016 Canada's government asks whether to change how Parliament is elected.",
        "Canadians who chose to join an online debate about voting systems",
    ),
}


def get_source_url() -> str:
    return (os.environ.get("SWARMFISH_POLIS_URL") or _DEFAULT_SOURCE_URL).rstrip("/")


def get_cases_path() -> Path:
    return get_cache_directory() / f"polis-{compute_fingerprint(get_source_url())}.jsonl"


def download_cases() -> None:
    """Build a topic from each conversation, and write them to `get_cases_path()`."""
    with httpx2.Client(timeout=_TIMEOUT_SECONDS, follow_redirects=True) as client:
        topics = [_download_topic(client, name) for name in CONVERSATIONS]
    write_atomically(get_cases_path(), b"".join(to_json(topic) + b"\n" for topic in topics))


def _download_topic(client: httpx2.Client, name: str) -> PollTopic:
    """Return the statements with the most votes, except those that moderators rejected."""
    base_url = f"{get_source_url()}/{name}"
    comments = _download_csv(client, f"{base_url}/comments.csv", _COMMENT_COLUMNS)
    participants = _download_csv(client, f"{base_url}/participants-votes.csv")
    cases = []
    for comment in comments:
        text = collapse_whitespace(strip_controls(comment["comment-body"]))
        if not text or comment["moderated"].strip() == _REJECTED_BY_MODERATOR:
            continue
        votes = Counter(row.get(comment["comment-id"], "").strip() for row in participants)
        counts = [votes[vote] for vote in _OPTIONS_BY_VOTE]
        if sum(counts) >= _MIN_VOTES:
            options = list(_OPTIONS_BY_VOTE.values())
            shares = normalize_weights(counts)
            cases.append(PollCase(text=text, options=options, truth=shares, n=sum(counts)))
    if not cases:
        raise InputError(f"{base_url} has no statement with at least {_MIN_VOTES} votes.")
    cases.sort(key=lambda case: -(case.n or 0))
    seed, population = CONVERSATIONS[name]
    return PollTopic(
        id=name, seed=seed, population=population, credit=_CREDIT, questions=cases[:_MAX_STATEMENTS]
    )


def _download_csv(
    client: httpx2.Client, url: str, required_columns: Sequence[str] = ()
) -> list[dict[str, str]]:
    try:
        with client.stream("GET", url) as response:
            text = decode_text(read_response_body(response, url), url, "utf-8")
        reader = csv.DictReader(io.StringIO(text, newline=""), restval="")
        rows = list(reader)
    except (httpx2.HTTPError, httpx2.InvalidURL, csv.Error) as error:
        raise InputError(
            f"{url} could not be read ({error}). Specify a file of cases instead."
        ) from error
    for column in required_columns:
        if column not in (reader.fieldnames or ()):
            raise InputError(f"{url} has no column {column}.")
    return rows
