"""Announcements that exceed the verbatim budget or the model's context."""

import json

from swarmfish_tui.domain.events import Notice
from tests.fakes.server import ErrorResponse
from tests.helpers import get_events

KEY_CLAUSE = "From June we may sell your private notes to advertisers."
DRAFT = "We are updating our terms in June."
QUESTION = "Will users accept advertisers reading their notes?"


def write_terms(project, clause_count):
    clauses = [
        f"{n}. This clause sets out a rule about fees and notice." for n in range(clause_count)
    ]
    clauses.insert(clause_count * 2 // 3, KEY_CLAUSE)
    text = "\n\n".join(clauses)
    (project / "terms.txt").write_text(text)
    (project / "draft.txt").write_text(DRAFT)
    return text


async def test_every_stage_reads_24_000_tokens_verbatim(create_simulation, server, project):
    text = write_terms(project, 1_550)
    simulation = await create_simulation(
        "terms.txt", play=True, settings={"simulation.prompt_tokens": 3_000}
    )
    await simulation.reports.write()
    for kind in ("framing", "persona", "round", "lead"):
        assert text in server.get_requests(kind)[-1].prompt
    assert '<round n="2">' in server.get_requests("round")[-1].prompt


async def test_the_digest_includes_the_passage_that_matches_the_question(
    create_simulation, server, project, workspace
):
    write_terms(project, 2_500)
    await create_simulation("terms.txt", "draft.txt", question=QUESTION, play=True, rounds=1)
    assert all(QUESTION in request.prompt for request in server.get_requests("reading"))
    assert KEY_CLAUSE in server.get_requests("round")[0].prompt
    assert f"<announcement>\n{DRAFT}\n" in server.get_requests("round")[0].prompt
    assert f"<announcement>\n{DRAFT}\n" in server.get_requests("framing")[0].prompt
    assert any("25,000 tokens" in notice.message for notice in get_events(workspace, Notice))


def test_a_small_context_is_reported_before_the_first_call(run_cli, server, project):
    write_terms(project, 400)
    server.models = [{"id": "fake", "max_model_len": 8192}]
    stderr = run_cli("init", "terms.txt", "draft.txt", "--agents", 3, "--model", server.spec).stderr
    summary = stderr.partition("Framing the question")[0]
    assert "terms.txt: public, digested, 4,410 words" in summary
    assert "draft.txt: public, word for word, 7 words" in summary
    assert "the model's context allows" in summary


async def test_a_server_with_an_unreported_small_context_gets_a_digest(
    create_simulation, server, project
):
    def reject_long_prompts(request, text):
        if len(request.prompt) > 4 * 8_192:
            return ErrorResponse(400, "This model's maximum context length is 8192 tokens.")
        return None

    write_terms(project, 1_000)
    server.script = reject_long_prompts
    simulation = await create_simulation("terms.txt", question=QUESTION, play=True, rounds=1)
    assert simulation.meta.status == "completed"
    assert KEY_CLAUSE in simulation.meta.announcement


def test_the_estimate_counts_a_long_announcement(run_cli, server, project):
    write_terms(project, 1_000)

    def estimate_file(name):
        result = run_cli("estimate", name, "--json", "--model", server.anthropic_spec)
        return json.loads(result.stdout)

    short_estimate = estimate_file("draft.txt")
    long_estimate = estimate_file("terms.txt")
    assert long_estimate["input_tokens"][1] > short_estimate["input_tokens"][1] + 40 * 14_000
    assert long_estimate["input"]["documents"][0]["is_digested"] is False


async def test_cohorts_shrink_when_a_round_overflows_an_unreported_context(
    create_simulation, server, project
):
    def reject_long_rounds(request, text):
        if request.kind == "round" and len(request.prompt) // 4 + request.max_tokens > 8_192:
            return ErrorResponse(400, "This model's maximum context length is 8192 tokens.")
        return None

    text = write_terms(project, 290)
    server.script = reject_long_rounds
    simulation = await create_simulation("terms.txt", play=True, agents=30, rounds=1)
    assert simulation.meta.status == "completed"
    assert text in server.get_requests("round")[-1].prompt
