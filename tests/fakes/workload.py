"""A workload that makes every type of model call, with values that need escaping."""

import json

from swarmfish_tui import Scenario
from tests.conftest import TOPIC
from tests.fakes.forecast_replies import ForecastReplyGenerator
from tests.fakes.research_replies import ResearchReplyGenerator
from tests.forecast.helpers import build_message_topics, build_poll_topics, write_cases
from tests.helpers import remove_objection_list

LINE_SEPARATORS = "\u2028\u2029\x85"
POLL_OPTIONS = ['Keep the "Pro" plan', "Cancel\\pause", "Undecided"]
AGENT_NAME = 'Ana "Nan"\nRuiz'
SEGMENT_NAME = '"Loyal"\nreaders'
# A persona's schema has `role` only for the announcer (standard tier) or a hint (small tier).
SCENARIO = Scenario(
    seed=TOPIC,
    entity_hints=[{"name": "Mara Quill", "type": "person"}],
    variants={"Apologetic": f"Sorry. {TOPIC}"},
)
_NAMES_BY_KEY = {"who": AGENT_NAME, "group": SEGMENT_NAME, "choice": POLL_OPTIONS[0]}


def _fill_unconstrained_names(schema, reply):
    """Tuples are generated from the schema alone, which may omit a name that needs escaping."""
    for key, field in schema["properties"].items():
        for index, slot in enumerate(field.get("prefixItems", ())):
            for name_key, name in _NAMES_BY_KEY.items():
                if slot.get("properties", {}).get(name_key) == {"type": "string"}:
                    reply[key][index][name_key] = name.replace("\n", " ")
    return json.dumps(reply, ensure_ascii=False)


class WorkloadReplyGenerator(ForecastReplyGenerator, ResearchReplyGenerator):
    """Gives the replies that lead to every type of call."""

    preferred_tool = "deep_search"  # This tool makes a model call of its own.

    def build_framing_reply(self, call):
        return {**super().build_framing_reply(call), "announcer": "Harbor Books"}


class EdgeCaseReplyGenerator(WorkloadReplyGenerator):
    """Writes quotes and newlines into names, and Unicode line separators into prose."""

    def generate_reply(self, request):
        text = super().generate_reply(request)
        if request.schema and "prefixItems" in json.dumps(request.schema):
            text = _fill_unconstrained_names(request.schema, json.loads(text))
        return text.replace(" price ", f" price{LINE_SEPARATORS} ")

    def generate_prose(self, call):
        return f"It costs more.{LINE_SEPARATORS} {super().generate_prose(call)}"

    def build_added_reply(self, call):
        return {**super().build_added_reply(call), "name": AGENT_NAME}

    def build_audience_reply(self, call):
        reply = super().build_audience_reply(call)
        reply["audience"][0]["name"] = SEGMENT_NAME
        return reply

    def build_answer_reply(self, call):
        reply = super().build_answer_reply(call)
        # An answer without citations is retained only if it matches a source's words.
        return reply if reply["sources"] else {**reply, "answer": "Prices rise by a fifth."}


async def run_simulation_calls(workspace):
    await workspace.probes.run(workspace.get_role_models()["simulation"])
    memo_path = workspace.root / "memo.txt"
    memo_path.write_text('We signed a "data deal". The director will resign in May.')
    draft = workspace.draft(SCENARIO, agents=4, rounds=2, seed=7, background=[memo_path])
    simulation = await workspace.create(draft)
    await simulation.cast()
    await simulation.review.add("A student on a tight budget")
    await simulation.run()
    await simulation.interventions.suggest()
    await simulation.interviews.ask("agent-001", "Why?")
    await simulation.interviews.ask("agent-001", 'What does "fair" mean?')
    await simulation.public.poll("What will you do?", POLL_OPTIONS)
    await simulation.ask("Who objects?")
    team = {"agents": {"solo": {"prompt": "You are an analyst.", "tools": ["*"]}}}
    (workspace.root / "team.yaml").write_text(json.dumps(team))
    await simulation.reports.run_task("List the objections.", "team.yaml")
    await simulation.ensemble(2)
    await simulation.branches.run_variants()
    # No labels are shipped for this language, so the model translates them.
    workspace.configure({"language": "Icelandic"})
    await simulation.report()
    workspace.configure({"language": None})
    # Without a list, the report's lead call has another schema.
    remove_objection_list(simulation)
    await simulation.reports.write(fresh=True)


async def run_research_calls(workspace, searxng_url, has_web_search):
    directory = workspace.root / "docs"
    directory.mkdir()
    for name in ("prices", "plans"):
        (directory / f"{name}.md").write_text(f'FACT The {name} of "Harbor" rise by a fifth.\n')
    question = "What happens to prices and plans?"
    await workspace.research.ask(question, ["docs"], workers=2)
    for round2 in ("gaps", "critique"):
        await workspace.research.ask(question, searxng_url=searxng_url, workers=2, round2=round2)
    if has_web_search:
        await workspace.research.ask(question, workers=1)


async def run_backtest_calls(workspace):
    topics = [*build_poll_topics(1, 1), *build_message_topics(1, 2)]
    await workspace.backtest(write_cases(workspace.root / "cases.jsonl", topics))
