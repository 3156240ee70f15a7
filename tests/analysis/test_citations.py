"""The citation check against the model-labelled claims in source_claims.txt."""

from pathlib import Path

import pytest

from swarmfish_tui.analysis.citations import CitationChecker, CitationCheckResult
from swarmfish_tui.analysis.sentence_check import CitableSource
from swarmfish_tui.analysis.speakers import Speaker

ANNOUNCEMENT = "Harbor Books makes a modest adjustment to membership."
POSTS = {
    "act-1-1": (
        "Mara Quill",
        "against",
        "I pay $12 for this already. The rise is an insult to loyal readers.",
    ),
    "act-1-2": ("Ben Okoro", "for", "The money keeps the shop open and pays the booksellers."),
    "act-2-1": ("Ana Ruiz", "against", "I hate the rise, but I will not cancel my membership."),
}
FIGURES = {
    "agents": "6",
    "for_start": "3/6",
    "against_end": "4/6",
    "for_end": "1/6",
    "mean_end": "-0.35",
}


def build_run_checker():
    sources = [CitableSource("seed-1", "", ANNOUNCEMENT)]
    for key, (name, side, text) in POSTS.items():
        sources.append(CitableSource(key, "", text, name, side, int(key.split("-")[1])))
    for figure_number, (key, value) in enumerate(FIGURES.items(), 1):
        sources.append(CitableSource(f"fig-{figure_number}", "", value, figure_key=key))
    speakers = [Speaker(name, frozenset([side])) for name, side, _ in POSTS.values()]
    return CitationChecker(sources, [ANNOUNCEMENT, "round 1, round 2"], speakers)


def load_claims():
    for line in Path(__file__).with_name("source_claims.txt").read_text("utf-8").splitlines():
        prefix, _, text = line.partition(" ")
        if prefix == "source:":
            checker = CitationChecker([CitableSource("seed-1", "", text)], [])
            cited = ["seed-1"]
        elif prefix == "cite:":
            checker = build_run_checker()
            cited = text.split()
        elif prefix in ("+", "-"):
            yield pytest.param(checker, cited, text, prefix == "+", id=line)


@pytest.mark.parametrize(("checker", "cited", "text", "is_true"), list(load_claims()))
def test_only_true_claims_pass(checker, cited, text, is_true):
    result = CitationCheckResult()
    checker.verify_claim(text, cited, result)
    assert (result.removed == 0) == is_true, result.removal_reasons


def test_only_a_proposal_may_state_a_new_duration():
    checker = build_run_checker()
    assert checker.verify_claim("Freeze it for 30 days.", [], CitationCheckResult(), "proposal")
    assert not checker.verify_claim(
        "It is frozen for 30 days.", [], CitationCheckResult(), "summary"
    )
    assert not checker.verify_claim("Expect 87% to leave.", [], CitationCheckResult(), "proposal")


def test_uncited_summary_cites_the_post_that_supports_it():
    claim = build_run_checker().verify_claim(
        "Mara says she pays $12.", [], CitationCheckResult(), "summary", POSTS
    )
    assert claim == "Mara says she pays $12. [act-1-1]"


def test_a_pronoun_keeps_its_speaker_when_another_agent_is_named():
    text = (
        'Mara Quill objects. She asked whether Ben Okoro cared about "an insult to loyal readers".'
    )
    result = CitationCheckResult()
    build_run_checker().verify_claim(text, ["act-1-1"], result)
    assert result.removal_reasons == []
