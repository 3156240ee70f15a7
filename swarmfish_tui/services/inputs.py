"""Converting a user's inputs (a topic, files, URLs or a scenario) to a scenario and a seed."""

import difflib
import glob
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from swarmfish_tui.config.approvals import ApprovalRequest, require_approval
from swarmfish_tui.config.layers import ConfigLayer
from swarmfish_tui.config.paths import PROJECT_DIRECTORY_NAME, SCENARIOS_DIRECTORY
from swarmfish_tui.config.scenarios import (
    SCENARIO_SUFFIXES,
    build_overrides_layer,
    find_example_paths,
    load_scenario,
)
from swarmfish_tui.documents.files import read_path
from swarmfish_tui.documents.formats import extract_pasted_text, extract_prose
from swarmfish_tui.domain.errors import ApprovalNeeded, InputError
from swarmfish_tui.domain.input_summary import SkippedFile
from swarmfish_tui.domain.limits import MAX_FILE_BYTES, MAX_SEED_CHARACTERS, MAX_VERBATIM_TOKENS
from swarmfish_tui.domain.scenario import Document, Scenario, Seed, Source, Variant
from swarmfish_tui.services.history import find_research_path
from swarmfish_tui.util.paths import is_inside_directory, looks_like_path
from swarmfish_tui.util.text import count_tokens, is_url, split_words

type SeedInput = str | Path | Source
"""A `str` is parsed as on the command line. A `Path` is always a path. A `Source` is explicit."""

_STANDARD_INPUT = "-"
_MIN_NAME_SIMILARITY = 0.8
_WORD_SAMPLE_CHARACTERS = 10_000


@dataclass(frozen=True)
class ScenarioInput:
    """A scenario, with the path of its file unless it was built in this process."""

    scenario: Scenario
    path: Path | None = None
    standard_input: Document | None = None

    @property
    def is_trusted(self) -> bool:
        return self.path is None or self.path.parent == SCENARIOS_DIRECTORY


def to_source(seed_input: SeedInput, root: Path) -> Source:
    """Classify an input as a URL, a file or text. Raise `InputError` for a missing file."""
    if isinstance(seed_input, Source):
        return seed_input
    text = str(seed_input).strip()
    if not text:
        raise InputError("The topic is empty. Give a topic, a document or a scenario file.")
    if isinstance(seed_input, str) and is_url(text):
        return Source(type="url", path=text)
    if seed_input == _STANDARD_INPUT:
        return Source(type="file", path=_STANDARD_INPUT)
    # Path.expanduser raises on a topic that starts with "~".
    path = root / os.path.expanduser(text)
    if path.exists():
        return Source(type="file", path=str(path))
    if isinstance(seed_input, Path):
        raise InputError(f"{text}: no such file or directory")
    is_in_existing_directory = "\n" not in text and path.parent != root and path.parent.is_dir()
    if looks_like_path(text) or is_in_existing_directory:
        raise InputError(_describe_missing_file(text, path.parent))
    return Source(content=text)


def to_background_sources(seed_input: SeedInput, root: Path) -> list[Source]:
    """Return the sources that a path, a wildcard pattern or a URL names."""
    if isinstance(seed_input, Source) or is_url(str(seed_input)):
        return [to_source(seed_input, root)]
    pattern = os.path.expanduser(seed_input)
    matches = [] if (root / pattern).exists() else glob.glob(pattern, root_dir=root)
    return [to_source(Path(path), root) for path in sorted(matches) or [str(seed_input)]]


def _describe_missing_file(text: str, directory: Path) -> str:
    names = [entry.name for entry in directory.glob("*")] + list(find_example_paths())
    if text.lower().startswith("www."):
        hint = f"For a web page, write https://{text}"
    elif close_matches := difflib.get_close_matches(
        Path(text).name, names, n=1, cutoff=_MIN_NAME_SIMILARITY
    ):
        hint = f"Did you mean {close_matches[0]}?"
    else:
        hint = "If it is a topic, write it as a sentence that ends in a full stop."
    return f"{text}: no such file or directory. {hint}"


def _read_standard_input() -> Document:
    data = sys.stdin.buffer.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"Standard input is larger than the limit of {MAX_FILE_BYTES / 1e6:g} MB.")
    extraction = extract_prose(data, "", "standard input")
    if not extraction.text:
        raise InputError("Standard input holds no text.")
    return Document("standard input", extraction.text, omissions=extraction.omissions)


def parse_inputs(inputs: Sequence[SeedInput], root: Path) -> ScenarioInput:
    """Return the scenario that `inputs` name, or one whose seed sources they are."""
    if not inputs:
        raise InputError("Give a topic, a document or a scenario file.")
    match inputs:
        case [str(name)] if name in find_example_paths() and not (root / name).exists():
            inputs = [find_example_paths()[name]]
    sources = [to_source(seed_input, root) for seed_input in inputs]
    for source in sources:
        if source.type == "file" and source.path.lower().endswith(SCENARIO_SUFFIXES):
            if len(sources) > 1:
                raise InputError(
                    f"{source.path}: give a scenario alone, and list documents under its seed"
                )
            path = Path(source.path)
            return ScenarioInput(load_scenario(path), path.absolute())
    sources = _join_unquoted_words(inputs, sources)
    standard_input = _read_standard_input() if _STANDARD_INPUT in inputs else None
    return ScenarioInput(Scenario(seed=sources), standard_input=standard_input)


def _join_unquoted_words(inputs: Sequence[SeedInput], sources: list[Source]) -> list[Source]:
    """Return one source for a topic that the shell split into words, or else `sources`."""
    words = [
        item
        for item, source in zip(inputs, sources, strict=True)
        if isinstance(item, str) and source.content == item and " " not in item
    ]
    if not words or len(sources) == 1:
        return sources
    if any(source.type != "text" for source in sources):
        raise InputError(
            f"{words[0]}: no such file or directory. If it is a topic, put it in quotes."
        )
    return [Source(content=" ".join(source.content for source in sources))]


class SeedReader:
    """A reader of a scenario's sources, which passes approval requests to `check_approval`."""

    def __init__(
        self,
        scenario_input: ScenarioInput,
        root: Path,
        check_approval: Callable[[list[ApprovalRequest]], None] = require_approval,
    ) -> None:
        self._input = scenario_input
        self._root = root
        self._check_approval = check_approval
        self._character_count = 0
        self._background_names: dict[str, str] = {}
        self._resolved_paths: list[Path] = []
        self.background_paths: tuple[Path, ...] = ()
        self.announcement_paths: tuple[Path, ...] = ()
        self.skipped_files: list[SkippedFile] = []

    def read_seed(self, extra_background: Sequence[Source] = ()) -> Seed:
        scenario = self._input.scenario
        is_trusted = self._input.is_trusted
        background = [
            *self._read_sources(scenario.background, "background", is_trusted=is_trusted),
            *self._read_sources(extra_background, "", is_trusted=True),
        ]
        # Comparing text also catches links, copies and a second spelling of one path.
        self._background_names = {document.text: document.name for document in background}
        self.background_paths = tuple(self._resolved_paths)
        seed = Seed(self._read_sources(scenario.seed, "seed", is_trusted=is_trusted), background)
        self.announcement_paths = tuple(self._resolved_paths[len(self.background_paths) :])
        if not seed.announcement:
            raise InputError("Every document is background, so there is no announcement.")
        if not split_words(seed.text[:_WORD_SAMPLE_CHARACTERS]):
            raise InputError("The announcement holds no words.")
        return seed

    def resolve_history_paths(self) -> list[Path]:
        """Return the scenario's history paths, which need the same approvals as its seed."""
        paths = []
        for location in self._input.scenario.history:
            research_path = find_research_path(location, self._root / PROJECT_DIRECTORY_NAME)
            path = self._resolve_path(
                str(research_path or location), is_trusted=self._input.is_trusted
            )
            if not path.exists():
                source = self._input.path or "the scenario"
                raise InputError(f"{source}: history: {location}: no such file or directory")
            paths.append(path)
        return paths

    def resolve_variants(self) -> Scenario:
        """Return the scenario with the text of each variant that names a file or a URL."""
        scenario = self._input.scenario
        seed = scenario.seed
        variants: list[Variant] = []
        for variant in scenario.variants:
            source = Source.model_validate(variant.text)
            documents = self._read_sources([source], "variants", is_trusted=self._input.is_trusted)
            text = "\n\n".join(document.text for document in documents)
            if count_tokens(text) > MAX_VERBATIM_TOKENS:
                raise InputError(
                    f"{variant.text}: a variant is limited to {MAX_VERBATIM_TOKENS:,} tokens"
                )
            variants.append(variant.model_copy(update={"text": text}))
            if scenario.seed == [source]:
                seed = [Source(content=text)]
        return scenario.model_copy(update={"seed": seed, "variants": variants})

    def _read_sources(
        self, sources: Sequence[Source], field: str, *, is_trusted: bool
    ) -> list[Document]:
        documents = []
        for source in sources:
            try:
                for document in self._read_source(source, is_trusted=is_trusted):
                    self._reject_background(document)
                    self._count_characters(document)
                    documents.append(document)
            except InputError as error:
                if type(error) is not InputError or not (self._input.path and field):
                    raise
                raise InputError(
                    f"{self._input.path}: {field}.path: {error}", cli_hint=error.cli_hint
                ) from error
        return documents

    def _reject_background(self, document: Document) -> None:
        if name := self._background_names.get(document.text):
            raise InputError(
                f"{document.name} would be public, but is also given as background ({name}). "
                "Give it as one or the other."
            )

    def _count_characters(self, document: Document) -> None:
        self._character_count += len(document.text)
        if self._character_count > MAX_SEED_CHARACTERS:
            raise InputError(
                f"{document.name}: the seed passes the limit of {MAX_SEED_CHARACTERS:,} characters"
            )

    def _read_source(self, source: Source, *, is_trusted: bool) -> Iterator[Document]:
        if source.type == "text":
            extraction = extract_pasted_text(source.content)
            yield Document("text", extraction.text, omissions=extraction.omissions)
        elif source.type == "url":
            from swarmfish_tui.documents.web import fetch_document  # It loads the HTTP client.

            on_private_address = None if is_trusted else self._require_private_address_approval
            yield fetch_document(source.location, on_private_address)
        elif source.location == _STANDARD_INPUT and self._input.standard_input:
            yield self._input.standard_input
        else:
            path = self._resolve_path(source.location, is_trusted=is_trusted)
            self._resolved_paths.append(path.resolve())
            for document in read_path(path, self.skipped_files):
                if path.is_dir() and document.text in self._background_names:
                    self.skipped_files.append(
                        SkippedFile(document.name, "background, so not public")
                    )
                else:
                    yield document

    def _resolve_path(self, location: str, *, is_trusted: bool) -> Path:
        """Resolve `location` beside the scenario or, as legacy scenarios do, from the root."""
        directory = self._input.path.parent if self._input.path else self._root
        relative_path = os.path.expanduser(location.replace("\\", "/"))
        candidates = [directory / relative_path, self._root / relative_path]
        path = next(filter(Path.exists, candidates), candidates[0])
        if not is_trusted and path.exists() and not is_inside_directory(path, directory):
            self._require_approval(f"read {path.resolve()}, which is outside its folder")
        return path

    def _require_private_address_approval(self, url: str) -> None:
        self._require_approval(f"fetch the private address {url}")

    def _require_approval(self, text: str) -> None:
        self._check_approval([ApprovalRequest(str(self._input.path), text)])


def list_scenario_requests(path: Path, root: Path) -> tuple[ConfigLayer, list[ApprovalRequest]]:
    """Return a scenario's overrides, and each source's requests up to the first unapproved one."""
    scenario = load_scenario(path)
    requests: list[ApprovalRequest] = []

    def collect_requests(source_requests: list[ApprovalRequest]) -> None:
        requests.extend(source_requests)
        require_approval(source_requests)

    variant_sources = [Source.model_validate(variant.text) for variant in scenario.variants]
    for source in (*scenario.seed, *scenario.background, *variant_sources):
        scenario_input = ScenarioInput(Scenario(seed=[source]), path.absolute())
        with suppress(ApprovalNeeded):
            SeedReader(scenario_input, root, collect_requests).read_seed()
    for location in scenario.history:
        scenario_input = ScenarioInput(
            scenario.model_copy(update={"history": [location]}), path.absolute()
        )
        with suppress(ApprovalNeeded):
            SeedReader(scenario_input, root, collect_requests).resolve_history_paths()
    return build_overrides_layer(scenario, str(path.absolute()), is_trusted=False), requests
