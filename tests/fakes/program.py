"""Fake vendor programs that enforce the real programs' rules and log each run.

Files beside the executable NAME script it: NAME.reply holds the model's reply, NAME.failure holds
a JSON object with `stdout`, `stderr` and `exit_code`, and NAME.hang makes it block.
"""

import json
import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from types import SimpleNamespace

_MAX_WINDOWS_COMMAND_LENGTH = 32_767
_USAGE = {"input_tokens": 100, "output_tokens": 10}
_SCHEMA_KEYWORDS = {
    *("type", "enum", "const", "anyOf", "items", "description", "title"),
    *("properties", "required", "additionalProperties"),
}
_FORMATS = ("text", "json", "stream-json")
# Each flag maps to None (no value), str (any value) or a tuple of the accepted values.
_FLAGS = {
    "claude": {
        **dict.fromkeys(["-p", "--safe-mode", "--strict-mcp-config", "--disable-slash-commands"]),
        **dict.fromkeys(["--tools", "--system-prompt-file", "--model", "--json-schema"], str),
        "--no-session-persistence": None,
        "--output-format": _FORMATS,
    },
    "codex": {
        **dict.fromkeys(["exec", "--ephemeral", "--ignore-user-config", "--skip-git-repo-check"]),
        **dict.fromkeys(["--json", "-"]),
        **dict.fromkeys(["-c", "--model", "--output-schema"], str),
        "--sandbox": ("read-only", "workspace-write", "danger-full-access"),
    },
    "gemini": {
        **dict.fromkeys(["-p", "-e", "--policy", "--allowed-mcp-server-names", "--model"], str),
        "--skip-trust": None,
        "--output-format": _FORMATS,
    },
    "agy": {
        **dict.fromkeys(["-p", "--model", "--json-schema"], str),
        "--sandbox": None,
        "--mode": ("accept-edits", "auto", "plan"),
        "--input-format": ("text", "stream-json"),
        "--output-format": _FORMATS,
    },
}
_CODEX_FEATURES = {
    *("shell_tool", "unified_exec", "apps", "plugins", "hooks", "multi_agent", "memories"),
    *("browser_use", "browser_use_external", "computer_use", "view_image", "image_generation"),
}


def install_program(directory, *names):
    directory.mkdir(exist_ok=True)
    start = f"import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})"
    for name in names:
        script = f"#!{sys.executable} -S\n{start}\nfrom tests.fakes.program import main\nmain()\n"
        (directory / name).write_text(script)
        (directory / name).chmod(0o755)


def read_invocations(directory):
    return [json.loads(path.read_text()) for path in sorted(directory.glob("run-*.json"))]


def require_condition(condition, message, exit_code=1):
    if not condition:
        print(f"error: {message}", file=sys.stderr)
        sys.exit(exit_code)


def parse_arguments(name, arguments):
    """Return the values of each flag, and exit on an argument that the program rejects."""
    length = len(subprocess.list2cmdline([name, *arguments]))
    require_condition(length < _MAX_WINDOWS_COMMAND_LENGTH, "the command line is too long")
    options = {}
    remaining = iter(arguments)
    for flag in remaining:
        require_condition(flag in _FLAGS[name], f"unknown option '{flag}'", 2)
        accepted = _FLAGS[name][flag]
        value = next(remaining, None) if accepted else True
        require_condition(value is not None, f"option '{flag}' requires a value", 2)
        require_condition(
            accepted in (None, str) or value in accepted, f"invalid value for '{flag}'", 2
        )
        options.setdefault(flag, []).append(value)
    return options


def check_schema(name, node, depth=0):
    """Exit if the model behind the program `name` rejects the schema `node`."""
    prefix = "invalid_request_error: Invalid schema:"
    require_condition(depth or node.get("type") == "object", f"{prefix} the root must be an object")
    require_condition(depth <= 10, f"{prefix} nested more than 10 levels")
    require_condition({"type", "anyOf"} & set(node), f"{prefix} no type")
    keywords = _SCHEMA_KEYWORDS | ({"minItems", "maxItems"} if name == "codex" else set())
    require_condition(
        set(node) <= keywords, f"{prefix} {sorted(set(node) - keywords)} is not permitted"
    )
    properties = node.get("properties", {})
    if node.get("type") == "object":
        require_condition(
            node.get("additionalProperties") is False, f"{prefix} additionalProperties"
        )
        require_condition(
            set(node.get("required", ())) == set(properties), f"{prefix} optional property"
        )
    require_condition(
        node.get("type") != "array" or "items" in node, f"{prefix} an array has no items"
    )
    for value in node.get("enum", ()):
        require_condition(
            name != "agy" or (value and isinstance(value, str)), f"{prefix} enum {value!r}"
        )
        require_condition(
            name != "codex" or not set(str(value)) & set('"\n'), f"{prefix} enum {value!r}"
        )
    for child in [*properties.values(), *filter(None, [node.get("items")]), *node.get("anyOf", ())]:
        check_schema(name, child, depth + 1)


def read_file(path):
    require_condition(Path(path).is_file(), f"no such file: {path}")
    return Path(path).read_text("utf-8")


def write_reply(prompt, schema):
    """Return the scripted reply, or else the fake model's."""
    if (path := Path(sys.argv[0]).with_suffix(".reply")).exists():
        return read_file(path)
    from tests.fakes.replies import get_call_kind
    from tests.fakes.research_replies import ResearchReplyGenerator

    return ResearchReplyGenerator().generate_reply(
        SimpleNamespace(prompt=prompt, schema=schema, kind=get_call_kind(schema))
    )


def print_events(*events):
    for event in events:
        print(json.dumps(event, ensure_ascii=False))


def run_claude(options, stdin):
    require_condition(
        "CLAUDECODE" not in os.environ, "cannot be launched inside another Claude Code session"
    )
    require_condition("-p" in options and stdin.strip(), "Input must be provided through stdin")
    require_condition(options["--output-format"] == ["json"], "this fake prints only json")
    schema = json.loads(options.get("--json-schema", ["null"])[0])
    if schema:
        check_schema("claude", schema)
    text = write_reply(f"{read_file(options['--system-prompt-file'][0])}\n\n{stdin}", schema)
    result = {"type": "result", "subtype": "success", "is_error": False, "api_error_status": None}
    result |= {"stop_reason": "end_turn", "usage": _USAGE, "total_cost_usd": 0.002}
    reply = {"structured_output": json.loads(text), "result": ""} if schema else {"result": text}
    print_events(result | reply)


def run_codex(options, stdin):
    require_condition(sys.argv[1] == "exec" and "--json" in options, "stdin is not a terminal")
    require_condition("--skip-git-repo-check" in options, "Not inside a trusted directory")
    require_condition(stdin.strip(), "No prompt provided via stdin.")
    config = tomllib.loads("\n".join(options.get("-c", ())))
    require_condition(
        set(config) <= {"features", "web_search", "project_doc_max_bytes"}, "unknown key"
    )
    require_condition(set(config.get("features", ())) <= _CODEX_FEATURES, "unknown feature")
    schema = None
    if "--output-schema" in options:
        schema = json.loads(read_file(options["--output-schema"][0]))
        check_schema("codex", schema)
    items = [("reasoning", "Hm."), ("agent_message", write_reply(stdin, schema))]
    print_events(
        {"type": "thread.started", "thread_id": "thread"},
        {"type": "turn.started"},
        {"type": "error", "message": "Reconnecting... 1/5"},
        *({"type": "item.completed", "item": {"type": kind, "text": text}} for kind, text in items),
        {"type": "turn.completed", "usage": {**_USAGE, "cached_input_tokens": 0}},
    )


def run_gemini(options, stdin):
    is_trusted = os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or "--skip-trust" in options
    require_condition(is_trusted, "Gemini CLI is not running in a trusted directory.", 55)
    require_condition(not stdin.startswith("/"), "unknown slash command", 42)
    require_condition(options["--output-format"] == ["json"], "this fake prints only json")
    for rule in tomllib.loads(read_file(options["--policy"][0]))["rule"]:
        is_valid = rule["decision"] in ("allow", "deny", "ask_user") and rule["priority"] <= 999
        require_condition(is_valid, "invalid policy rule", 52)
    schema = json.loads(stdin.partition("JSON of this schema: ")[2] or "null")
    text = write_reply(f"{read_file(os.environ['GEMINI_SYSTEM_MD'])}\n\n{stdin}", schema)
    tokens = {"prompt": 100, "candidates": 8, "thoughts": 2, "cached": 0, "total": 110}
    result = {"session_id": "session", "response": f"```json\n{text}\n```" if schema else text}
    print("Loaded cached credentials.")
    print(json.dumps(result | {"stats": {"models": {"gemini": {"tokens": tokens}}}}, indent=2))


def run_agy(options, stdin):
    require_condition(
        "-p" not in options, "-p and --input-format stream-json are mutually exclusive"
    )
    formats = options["--input-format"] + options["--output-format"]
    require_condition(
        formats == ["stream-json"] * 2, "stream-json input requires stream-json output"
    )
    require_condition(
        stdin.endswith("\n") and stdin.count("\n") == 1, "expected one line of NDJSON"
    )
    event = json.loads(stdin)
    require_condition(event["event"] == "user", "unknown event")
    require_condition(not event["message"]["content"].startswith("/"), "unknown slash command")
    schema = None
    if "--json-schema" in options:
        schema = json.loads(read_file(options["--json-schema"][0]))
        check_schema("agy", schema)
    text = write_reply(event["message"]["content"], schema)
    result = {"conversation_id": "id", "status": "SUCCESS", "response": text, "usage": _USAGE}
    if schema:
        result["structured_output"] = json.loads(text)
    print_events(
        {"event": "init", "conversation_id": "id", "init": {"cwd": str(Path.cwd())}},
        {"event": "step_update", "step_update": {"state": "DONE", "step_type": "agent_response"}},
        {"event": "result", "result": result},
    )


def main():
    program = Path(sys.argv[0])
    arguments = sys.argv[1:]
    stdin = sys.stdin.read()
    paths = [Path(value) for value in [*arguments, os.environ.get("GEMINI_SYSTEM_MD", "")]]
    run = {
        "arguments": arguments,
        "stdin": stdin,
        "files": {path.name: read_file(path) for path in paths if path.is_absolute()},
        "pid": os.getpid(),
        "directory": str(Path.cwd()),
        "entries": [path.name for path in Path.cwd().iterdir()],
        "environment": list(os.environ),
    }
    (program.parent / f"run-{time.time_ns()}.json").write_text(json.dumps(run))
    options = parse_arguments(program.name, arguments)
    if program.with_suffix(".hang").exists():
        time.sleep(600)
    if (path := program.with_suffix(".failure")).exists():
        failure = json.loads(path.read_text())
        print(failure.get("stdout", ""))
        print(failure.get("stderr", ""), file=sys.stderr)
        sys.exit(failure.get("exit_code", 1))
    handlers = {"claude": run_claude, "codex": run_codex, "gemini": run_gemini, "agy": run_agy}
    handlers[program.name](options, stdin)
