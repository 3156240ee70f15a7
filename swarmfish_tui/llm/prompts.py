"""Prompts, and the sandboxed Jinja templates that produce them."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any, override

from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined, TemplateError
from jinja2.bccache import Bucket
from jinja2.sandbox import ImmutableSandboxedEnvironment

from swarmfish_tui.config.paths import TEMPLATES_DIRECTORY, is_bundled_file
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.stance import get_stance_word
from swarmfish_tui.util.text import (
    collapse_whitespace,
    count_tokens,
    truncate_text,
    truncate_to_tokens,
)

_SYSTEM_BLOCKS = ("shared", "cast")
# Users' templates call the filters by these names.
_FILTERS = {
    "clip": truncate_text,
    "clip_tokens": truncate_to_tokens,
    "one_line": collapse_whitespace,
    "in_words": get_stance_word,
}


@dataclass(frozen=True)
class Prompt:
    system: tuple[str, ...]
    """The parts that are the same between calls, which providers can cache."""
    user: str
    history: tuple[tuple[str, str], ...] = ()
    """The earlier (question, answer) pairs of a conversation."""

    @property
    def messages(self) -> list[dict[str, str]]:
        messages = []
        for question, answer in self.history:
            messages.append({"role": "user", "content": question})
            messages.append({"role": "assistant", "content": answer})
        return [*messages, {"role": "user", "content": self.user}]

    @property
    def text(self) -> str:
        return "\n\n".join([*self.system, *(message["content"] for message in self.messages)])

    @property
    def token_count(self) -> int:
        return count_tokens(self.text)


class _MemoryBytecodeCache(BytecodeCache):
    """Compiled templates by path and source checksum, so that a process compiles each once."""

    def __init__(self) -> None:
        self._code_objects: dict[tuple[str, str], CodeType | None] = {}

    @override
    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code_objects.get((bucket.key, bucket.checksum))

    @override
    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code_objects[bucket.key, bucket.checksum] = bucket.code


_BYTECODE_CACHE = _MemoryBytecodeCache()


class _NoSymlinkLoader(FileSystemLoader):
    """A loader that rejects a project's links, which could put any file into a prompt."""

    @override
    def get_source(
        self, environment: Environment, template: str
    ) -> tuple[str, str, Callable[[], bool]]:
        source, file_name, is_up_to_date = super().get_source(environment, template)
        path = Path(file_name)
        if not is_bundled_file(path) and path.resolve() != path:
            raise InputError(f"{path}: a template may not be a link")
        return source, file_name, is_up_to_date


class PromptTemplates:
    """The bundled templates. A file of the same name in `overrides_directory` replaces one."""

    def __init__(self, overrides_directory: Path | None = None) -> None:
        search_path = [TEMPLATES_DIRECTORY]
        if overrides_directory:
            search_path.insert(0, overrides_directory)
        self._environment = ImmutableSandboxedEnvironment(
            loader=_NoSymlinkLoader(search_path, encoding="utf-8-sig"),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            bytecode_cache=_BYTECODE_CACHE,
        )
        self._environment.filters.update(_FILTERS)

    def render_prompt(self, name: str, /, **values: Any) -> Prompt:
        """Render the `shared` and `cast` blocks as the system prompt, and `task` as the message.

        A template without blocks is rendered as the message.
        """
        blocks = self._render_blocks(name, values)
        system = tuple(blocks[key] for key in _SYSTEM_BLOCKS if blocks.get(key))
        return Prompt(system, blocks.get("task", ""))

    def render_text(self, name: str, /, **values: Any) -> str:
        return self.render_prompt(name, **values).text

    def _render_blocks(self, name: str, values: dict[str, Any]) -> dict[str, str]:
        try:
            template = self._environment.get_template(name)
            if not template.blocks:
                return {"task": template.render(values).strip()}
            context = template.new_context(values)
            return {key: "".join(block(context)).strip() for key, block in template.blocks.items()}
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            line = f", line {error.lineno}" if hasattr(error, "lineno") else ""
            raise InputError(f"Template {name}{line}: {error}") from error
