"""The changes that rounds make to the knowledge graph."""

from tests.helpers import patch_replies


async def test_a_fact_records_the_rounds_in_which_it_was_valid(create_simulation, workspace):
    await create_simulation(play=True, rounds=5)
    state = workspace.open().world
    expired = next(
        fact for fact in state.build_graph().facts if fact.since and fact.until and not fact.target
    )
    earlier_facts = {fact.id: fact for fact in state.build_graph(expired.since).facts}
    assert earlier_facts[expired.id].until is None
    assert expired.until > expired.since
    assert state.actions[expired.evidence].round == expired.since


async def test_memory_settings_take_effect(create_simulation, server):
    server.script = patch_replies(
        "memory", lambda reply, request: reply.update(facts=reply["facts"] * 3)
    )
    settings = {"graph.track_temporal_changes": False, "graph.max_episodes_per_update": 2}
    state = (await create_simulation(play=True, rounds=5, settings=settings)).world
    assert not any(fact.until for fact in state.build_graph().facts)
    assert max(len(update.updates.new_facts) for update in state.memory.values()) == 2


async def test_a_small_models_memory_quotes_posts_without_a_call(create_simulation, server):
    state = (await create_simulation(play=True, settings={"small_model": True})).world
    facts = [fact for fact in state.build_graph().facts if fact.evidence and fact.text]
    quote_count = sum(
        fact.text.rstrip("…") in state.actions[fact.evidence].content for fact in facts
    )
    assert quote_count >= 3
    assert not server.get_requests("memory")
