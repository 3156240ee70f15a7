"""Fifteen checkable questions about a small invented company, for any model.

    python benchmarks/research.py local haiku --out results.json

It calls the models that you name, so hosted ones cost money. No model can know the answers, and
the questions, the corpus and the expected facts were written by a model.
"""

import argparse
import asyncio
import json
import re
import sys
import tempfile
from pathlib import Path

from swarmfish_tui import SwarmfishError, Workspace
from swarmfish_tui.research.citations import CITATION_MARK
from swarmfish_tui.research.references import parse_reference

DATA_DIRECTORY = Path(__file__).resolve().parent / "research"


async def run_case(workspace, case, workers):
    run = {"id": case["id"], "kind": case["kind"], "facts": len(case["facts"])}
    before = workspace.spent.model_copy()
    try:
        result = await workspace.research.ask(
            case["question"], [DATA_DIRECTORY / "corpus"], workers=workers
        )
    except SwarmfishError as error:
        if error.exit_code == 2:
            raise
        run |= {"error": str(error), "answer": "", "facts_found": 0}
    else:
        # Only the answer is scored, and not the excerpts shown under it.
        answer = CITATION_MARK.sub("", result.answer)
        cited = {
            Path(parse_reference(s.source).location).name for s in result.sources if not s.problem
        }
        run |= {
            "answer": result.answer,
            "facts_found": sum(bool(re.search(fact, answer, re.I)) for fact in case["facts"]),
            "sources": [source.source for source in result.sources],
            "sources_traced": result.source_check.traced,
            "cites_right_file": cited >= set(case["files"]),
            "seconds": result.seconds,
        }
    priced = workspace.spent.unpriced_tokens == before.unpriced_tokens
    run["cost"] = workspace.spent.cost - before.cost if priced else None
    print(f"{run['id']:<11} {run['facts_found']}/{run['facts']} {run['answer']!r}", file=sys.stderr)
    return run


def summarize_runs(model, runs):
    def sum_field(key):
        return sum(run.get(key, 0) for run in runs)

    successes = sum(run["facts_found"] == run["facts"] for run in runs)
    cost = None if any(run["cost"] is None for run in runs) else sum_field("cost")
    format_time = sum("seconds" in run for run in runs)
    return {
        "model": model,
        "questions": len(runs),
        "successes": successes,
        "accuracy": round(sum_field("facts_found") / sum_field("facts"), 3),
        "answered": sum(bool(run["answer"]) for run in runs),
        "sources_traced": sum_field("sources_traced"),
        "sources_total": sum(len(run.get("sources", ())) for run in runs),
        "cites_right_file": sum_field("cites_right_file"),
        "mean_seconds": round(sum_field("seconds") / format_time, 1) if format_time else None,
        "cost": cost,
        "cost_per_success": cost / successes if cost is not None and successes else None,
        "runs": runs,
    }


async def measure_model(model, cases, options):
    with tempfile.TemporaryDirectory() as project:
        cap = options.max_cost
        async with Workspace(project, model=model, max_cost=cap) as workspace:
            return summarize_runs(
                model, [await run_case(workspace, c, options.workers) for c in cases]
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="+", metavar="SPEC")
    parser.add_argument("--only", help="Question ids, with commas between them.")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--max-cost", type=float, help="The cap for each model, in US dollars.")
    parser.add_argument("--out", type=Path, help="Also write every answer here, as JSON.")
    options = parser.parse_args()
    cases = {
        case["id"]: case
        for case in json.loads((DATA_DIRECTORY / "questions.json").read_text("utf-8"))
    }
    selected_ids = options.only.split(",") if options.only else list(cases)
    if unknown := set(selected_ids) - set(cases):
        parser.error(f"no question {', '.join(sorted(unknown))}; there are {', '.join(cases)}")
    results = []
    for model in options.models:
        try:
            results.append(
                asyncio.run(measure_model(model, [cases[key] for key in selected_ids], options))
            )
        except SwarmfishError as error:
            parser.error(str(error))
        print(json.dumps({key: value for key, value in results[-1].items() if key != "runs"}))
        if options.out:
            options.out.write_text(
                json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8"
            )


if __name__ == "__main__":
    main()
