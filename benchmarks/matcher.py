"""The objection matcher's agreement with people, on argument and key point pairs from ArgKP.

    python -m benchmarks.matcher PAIRS.jsonl MODEL

Each line has `topic`, `stance`, `argument`, `key_point` and `label` (1 for a match). A hosted model
costs money.
"""

import argparse
import asyncio
import json
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from swarmfish_tui import Workspace
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.objections.matching import Comment, MatchRequest, split_into_batches
from swarmfish_tui.objections.strategies import select_matcher


async def match_topic(engine, topic, pairs):
    """Return the (argument, key point) pairs of one topic that the matcher accepts."""
    profile = await engine.llm.get_profile("objections")
    matcher = select_matcher(engine, profile, "objections")
    key_points = dict.fromkeys(pair["key_point"] for pair in pairs)
    objections = [Objection(id=f"obj-{n}", text=text) for n, text in enumerate(key_points, 1)]
    texts_by_id = {objection.id: objection.text for objection in objections}
    arguments = dict.fromkeys(pair["argument"] for pair in pairs)
    accepted_pairs = set()
    for batch in split_into_batches([Comment(id=text, text=text) for text in arguments], profile):
        request = MatchRequest(
            step="matcher", comments=batch, objections=objections, draft=topic, finds_new=False
        )
        result = await matcher.match_comments(request)
        for objection_id, texts in result.comment_ids.items():
            accepted_pairs.update((text, texts_by_id[objection_id]) for text in texts)
    return accepted_pairs


async def count_verdicts(pairs, model, settings):
    """Return the number of pairs for each (label, verdict)."""
    pairs_by_topic = defaultdict(list)
    for pair in pairs:
        pairs_by_topic[pair["topic"]].append(pair)
    with tempfile.TemporaryDirectory() as root:
        async with Workspace(root, model=model, settings=settings) as workspace:
            simulation = await workspace.create(workspace.draft("Arguments on several topics."))
            engine = await simulation.prepare_engine("objections")
            results = await asyncio.gather(
                *(match_topic(engine, *item) for item in pairs_by_topic.items())
            )
    accepted_pairs = set().union(*results)
    return Counter(
        (bool(pair["label"]), (pair["argument"], pair["key_point"]) in accepted_pairs)
        for pair in pairs
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pairs", type=Path, metavar="PAIRS.jsonl")
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--settings", type=json.loads, default={}, help="Dotted keys, as JSON.")
    options = parser.parse_args()
    pairs = [json.loads(line) for line in options.pairs.read_text("utf-8").splitlines()]
    counts = asyncio.run(count_verdicts(pairs, options.model, options.settings))
    for label, name in ((True, "matching"), (False, "other")):
        total = counts[label, True] + counts[label, False]
        print(f"Accepted {counts[label, True]} of {total} {name} pairs")


if __name__ == "__main__":
    main()
