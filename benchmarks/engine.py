"""Tokens, CPU, time and price of the engine, beside OASIS and the spec's serial procedure."""

import json
import random
import re
import statistics

from benchmarks.endpoint import (
    LATENCY,
    THOUGHT_WORDS,
    compute_generation_seconds,
    create_endpoint,
    set_latency,
)
from benchmarks.runs import (
    ANNOUNCEMENT,
    create_sandbox,
    measure_oasis,
    measure_swarmfish,
    run_command,
)
from tests.fakes.replies import generate_sentence


def measure_tokens(options):
    for size in ((20, 10), (100, 5)):
        runs = {
            "ours": measure_swarmfish(*size),
            "ours, --fast": measure_swarmfish(*size, "--fast"),
        }
        if options.oasis:
            runs["OASIS"] = measure_oasis(options.oasis, *size)
        for name, run in runs.items():
            yield (
                f"{size[0]} x {size[1]}, {name}",
                f"{run.tokens_per_action:,.0f} tokens, {run.cpu_ms_per_action:.1f} ms CPU",
            )


def measure_growth(_):
    for rounds in (100, 1_000):
        yield (
            f"7 x {rounds:,}",
            f"{measure_swarmfish(7, rounds).cpu_ms_per_action:.1f} ms CPU per action",
        )
    sizes = [
        request.input_tokens
        for request in measure_swarmfish(7, 300).requests
        if request.kind == "round"
    ]
    yield (
        "Prompt in round 300 against round 10",
        f"{sizes[-1]:,} / {sizes[9]:,} = {sizes[-1] / sizes[9]:.2f}",
    )


def measure_scale(_):
    for agents in (100, 1_000):
        run = measure_swarmfish(agents, 10)
        figures = (
            f"{run.tokens_per_action:,.0f} tokens and {run.cpu_ms_per_action:.1f} ms CPU per action"
        )
        yield f"{agents:,} x 10", f"{figures}, {run.megabytes:.0f} MB"
        yield from _measure_fidelity(run)


def _measure_fidelity(run):
    """Yield the properties that a cheaper run could lose."""
    rounds = [request for request in run.requests if request.kind == "round"]
    cohort_of = {
        (int(re.search(r'<turns round="(\d+)">', request.prompt)[1]), turn["who"]): number
        for number, request in enumerate(rounds)
        for turn in json.loads(request.reply)["actions"]
    }
    actions = {a["id"]: a for a in map(json.loads, run.files["actions.jsonl"].splitlines())}
    crossing = [
        cohort_of[action["round"], action["agent_name"]]
        != cohort_of[action["round"], actions[action["action"]["in_reply_to"]]["agent_name"]]
        for action in actions.values()
        if action["action"] and action["action"]["kind"] == "reply"
    ]
    yield "  replies to another cohort", f"{statistics.mean(crossing):.0%}"
    yield "  largest round prompt", f"{max(request.input_tokens for request in rounds):,} tokens"
    briefs = re.findall(r".* Holds: .*", rounds[0].prompt)
    yield "  shortest brief", f"{min(map(len, briefs))} characters"


def _build_spec_replies(run):
    """Yield this run's content in the three reply formats of the specification."""
    rng = random.Random(0)
    actions = [json.loads(line) for line in run.files["actions.jsonl"].splitlines()]
    for action in actions:
        del action["model"], action["action"]["kind"], action["action"]["platform"]
        action["action"]["confidence"] = 0.8
        action["internal_state"]["trust_changes"] = {action["action"]["target"] or "agent-001": 0.1}
    updates = json.loads(run.files["graph/memory-updates.json"])
    for summary, update in zip(json.loads(run.files["summaries.json"]), updates, strict=True):
        del summary["pending"], summary["active_threads"]
        # The spec has the model write these, which our code computes or leaves out.
        for entry in summary["sentiment_map"].values():
            entry["reason"] = generate_sentence(rng, THOUGHT_WORDS)
        for grouping in summary["alliances"] + summary["conflicts"]:
            grouping["basis"] = generate_sentence(rng, THOUGHT_WORDS)
        update["narrative"] = summary["narrative"]
        update["updates"]["sentiment_snapshot"] = {
            name: e["sentiment"] for name, e in summary["sentiment_map"].items()
        }
        round_file = {
            "actions": [action for action in actions if action["round"] == summary["round"]]
        }
        yield from (
            json.dumps(reply, separators=(",", ":")) for reply in (round_file, summary, update)
        )


def measure_serial(_):
    run = measure_swarmfish(15, 10, has_latency=True)
    spec = sum(map(compute_generation_seconds, _build_spec_replies(run)))
    calls = sum(
        compute_generation_seconds(request.reply)
        for request in run.requests
        if request.kind == "round"
    )
    yield "15 x 10", f"{run.seconds:.0f} s"
    yield (
        "  against the spec's procedure (computed)",
        f"{spec:.0f} s, ratio {run.seconds / spec:.2f}",
    )
    yield "  against its round calls alone", f"{calls:.0f} s, ratio {run.seconds / calls:.2f}"
    actions = map(json.loads, run.files["actions.jsonl"].splitlines())
    arguments = "".join(action["thinking"] + action["action"]["content"] for action in actions)
    floor = compute_generation_seconds(arguments) + 9 * LATENCY
    yield "  its posts and thoughts alone (computed)", f"{floor:.0f} s, ratio {floor / spec:.2f}"
    for flags in (("--set", "simulation.agents_per_call=8"), ("--fast",)):
        other = measure_swarmfish(15, 10, *flags, has_latency=True)
        yield (
            f"  with {flags[-1]}",
            f"{other.seconds:.0f} s, ratio {other.seconds / spec:.2f}; "
            f"{other.tokens_per_action:,.0f} tokens per action, not {run.tokens_per_action:,.0f}",
        )


def measure_fast(options):
    yield (
        "100 x 5, --fast",
        f"{measure_swarmfish(100, 5, '--fast', has_latency=True).seconds:.1f} s",
    )
    for at_once in (30, 128) if options.oasis else ():
        yield (
            f"100 x 5, OASIS at {at_once} at once",
            f"{measure_oasis(options.oasis, 100, 5, at_once, has_latency=True).seconds:.1f} s",
        )


def measure_casting(_):
    with create_endpoint() as server, create_sandbox() as process_options:
        set_latency(server, True)
        run_command(
            process_options, "init", ANNOUNCEMENT, "--agents", 100, "--fast", "--model", server.spec
        )
        depths = []
        for request in server.requests:
            before = (depth for depth, ended in depths if ended <= request.received_at)
            depths.append(
                (
                    1 + max(before, default=0),
                    request.received_at + compute_generation_seconds(request.reply) - 0.01,
                )
            )
        yield "Casting 100 agents, --fast", f"{max(depths)[0]} calls deep, of {len(depths)}"


def measure_price(_):
    with (
        create_endpoint() as server,
        create_sandbox(ANTHROPIC_BASE_URL=server.url, ANTHROPIC_API_KEY="none") as process_options,
    ):
        low, high = json.loads(run_command(process_options, "estimate", ANNOUNCEMENT, "--json"))[
            "cost"
        ]
        run_command(process_options, "predict", ANNOUNCEMENT)
        (listed,) = json.loads(run_command(process_options, "status", "--json"))
        yield (
            "A default run and report on Claude, uncached",
            f"${listed['spend']['cost']:.2f} (estimated ${low:.2f} to ${high:.2f})",
        )


MEASURES = [
    measure_tokens,
    measure_growth,
    measure_scale,
    measure_serial,
    measure_fast,
    measure_casting,
    measure_price,
]
