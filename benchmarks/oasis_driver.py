"""Runs OASIS's Reddit platform against an endpoint. It runs in OASIS's own environment.

Usage: python oasis_driver.py URL PROFILES.json ROUNDS CALLS_AT_ONCE
"""

import asyncio
import json
import sys
import time
from pathlib import Path

import oasis
from camel.models import ModelFactory
from camel.types import ModelPlatformType
from camel.utils.token_counting import BaseTokenCounter

OPENING_POSTS = 5


class ApproximateTokenCounter(BaseTokenCounter):
    """Spares OASIS a tokenizer download, and the CPU time that tokenizing would cost it."""

    def count_tokens_from_messages(self, messages):
        return len(str(messages)) // 4

    def encode(self, text):
        return [0] * (len(text) // 4)

    def decode(self, token_ids):
        return ""


async def main(url, profiles, rounds, concurrency):
    model = ModelFactory.create(
        ModelPlatformType.OPENAI_COMPATIBLE_MODEL,
        "fake",
        url=url,
        api_key="none",
        token_counter=ApproximateTokenCounter(),
    )
    actions = oasis.ActionType.get_default_reddit_actions()
    graph = await oasis.generate_reddit_agent_graph(profiles, model, actions)
    world = oasis.make(
        agent_graph=graph,
        platform=oasis.DefaultPlatformType.REDDIT,
        database_path="run.db",
        semaphore=concurrency,
    )
    await world.reset()
    agents = [agent for _, agent in world.agent_graph.get_agents()]
    opening = {"content": json.loads(Path(profiles).read_text())[0]["persona"][:350]}
    await world.step(
        {
            a: oasis.ManualAction(oasis.ActionType.CREATE_POST, opening)
            for a in agents[:OPENING_POSTS]
        }
    )
    started = time.monotonic()
    cpu = time.process_time()
    for _ in range(rounds):
        await world.step({agent: oasis.LLMAction() for agent in agents})
    measured = {"seconds": time.monotonic() - started, "cpu": time.process_time() - cpu}
    await world.close()
    Path("measured.json").write_text(json.dumps(measured))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4])))
