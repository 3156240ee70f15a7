"""The smallest example on the embedded model. It downloads the starter if that is not cached."""

import json
import statistics
import subprocess
import time

from benchmarks.runs import COMMAND, create_sandbox, run_command


def _record_events(process_options, *arguments):
    started = time.monotonic()
    arguments = [*COMMAND, *arguments, "--json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, **process_options) as process:
        events = [{**json.loads(line), "at": time.monotonic() - started} for line in process.stdout]
    if process.returncode:
        raise SystemExit(process.returncode)
    return events


def _find_first_time(events, kind, after=0.0):
    return next(event for event in events if event["type"] == kind and event["at"] >= after)["at"]


def _summarize_rounds(events):
    """Yield each round's prompt tokens, evaluated tokens, output tokens and seconds."""
    calls = [event for event in events if event["type"] == "call_finished"]
    for start_event in (event for event in events if event["type"] == "round_started"):
        workspace = [
            call for call in calls if call["step"].startswith(f"round-{start_event['round']}/")
        ]
        sent, cached, written = (
            sum(call["usage"][key] for call in workspace)
            for key in ("input_tokens", "cache_read_tokens", "output_tokens")
        )
        yield (
            f"  round {start_event['round']}",
            f"{sent - cached} of {sent:,} prompt tokens evaluated, {written} written, "
            f"{sum(call['seconds'] for call in workspace):.0f} s",
        )


def measure_embedded(_):
    with create_sandbox() as process_options:
        run_command(process_options, "check", "--yes")
        events = _record_events(process_options, "predict", "price-change", "--seed", "1")
        yield (
            "predict price-change, to its report",
            f"{_find_first_time(events, 'report_ready'):.0f} s",
        )
        yield "  to its first post", f"{_find_first_time(events, 'action_streamed'):.0f} s"
        starts = [event["at"] for event in events if event["type"] == "round_started"]
        waits = [_find_first_time(events, "action_streamed", start) - start for start in starts]
        yield (
            "  from a round's start to its first post",
            f"{waits[0]:.1f} s in round 1, median {statistics.median(waits):.1f} s",
        )
        yield from _summarize_rounds(events)
        yield "run --more 3, where old rounds leave the prompt", ""
        yield from _summarize_rounds(_record_events(process_options, "run", "--more", "3"))
