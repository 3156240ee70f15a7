"""Only `cli_hint` may name a flag or a command, because the TUI shows every other message."""

import ast
import re
from pathlib import Path

import swarmfish_tui
from swarmfish_tui.cli.main import main
from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY
from swarmfish_tui.domain.events import Notice

PACKAGE = Path(swarmfish_tui.__file__).parent
COMMANDS = "|".join(main.commands)
# A bare `objections` is the JSON key of that name.
CLI_REFERENCE = re.compile(
    rf"(?<![\w-])--[a-z]|swarmfish-tui ({COMMANDS})\b|`(?!objections`)({COMMANDS})[` ]"
)
UNREACHABLE_FROM_TUI = (
    "cli/",
    "mcp/",
    "services/checks.py",
    "services/mcp_registration.py",
    "documents/roots.py",
    "llm/providers/cli_programs.py",
)
EXEMPT_NAMES = {"cli_hint", "id", "parse_assignments"}


def is_exempt(node):
    match node:
        case ast.Expr(value=ast.Constant()):
            return True
        case ast.keyword(arg=name) | ast.FunctionDef(name=name):
            return name in EXEMPT_NAMES
        case ast.Assign(targets=[ast.Name(id=name) | ast.Attribute(attr=name)]):
            return name == "cli_hint"
    return False


def find_references(node):
    if is_exempt(node):
        return
    if isinstance(node, ast.Constant) and CLI_REFERENCE.search(str(node.value)):
        yield node.value
    for child in ast.iter_child_nodes(node):
        yield from find_references(child)


def test_messages_name_no_flag_or_command():
    references = [
        (name, text)
        for path in PACKAGE.rglob("*.py")
        if not (name := path.relative_to(PACKAGE).as_posix()).startswith(UNREACHABLE_FROM_TUI)
        for text in find_references(ast.parse(path.read_bytes()))
    ]
    assert references == []


def test_report_labels_name_no_flag_or_command():
    assert not CLI_REFERENCE.search((TEMPLATES_DIRECTORY / "report-labels.yaml").read_text("utf-8"))


def test_the_scan_finds_messages_and_skips_hints():
    source = 'Error(f"{x}: pass --yes", "`run` it", cli_hint="Pass --model.")'
    assert list(find_references(ast.parse(source))) == [": pass --yes", "`run` it"]


def test_notice_json_includes_the_hint():
    fields = Notice("It failed.", cli_hint="Pass --yes.").to_json()
    expected = {"type": "notice", "sim_id": "", "level": "info"}
    assert fields == {**expected, "message": "It failed. Pass --yes."}
