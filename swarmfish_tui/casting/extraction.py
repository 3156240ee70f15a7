"""Extracting entities, relationships and a gist from each chunk of the seed."""

from swarmfish_tui.casting.chunking import group_into_chunks
from swarmfish_tui.casting.replies import ChunkExtraction, ExtractionReply
from swarmfish_tui.casting.strategies import select_casting_strategy
from swarmfish_tui.domain.errors import PromptTooLongError
from swarmfish_tui.domain.events import Progress
from swarmfish_tui.domain.graph import Episode
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.profile import ModelProfile
from swarmfish_tui.llm.schema import SchemaConstraints
from swarmfish_tui.util.concurrency import gather_with_limit

_INSTRUCTION_TOKENS = 700


def get_max_chunk_tokens(profile: ModelProfile) -> int:
    """Return the largest chunk that fits beside the instructions and the reply."""
    reply_tokens = select_casting_strategy(profile).get_extraction_reply_tokens(profile)
    available_tokens = profile.get_prompt_budget(reply_tokens) - _INSTRUCTION_TOKENS
    return min(profile.limits.chunk_tokens, available_tokens)


async def extract_from_episodes(
    context: EngineContext, episodes: list[Episode], *, verbatim_text: str, max_chunk_tokens: int
) -> list[ChunkExtraction]:
    """Extract from all chunks concurrently. A non-empty `verbatim_text` is read as one chunk."""
    extractor = _ChunkExtractor(context, await context.llm.get_profile("entity_extraction"))
    chunks = [episodes] if verbatim_text else group_into_chunks(episodes, max_chunk_tokens)
    label = "Reading the draft" if len(chunks) == 1 else f"Reading the draft ({len(chunks)} parts)"
    done_count = 0

    def emit_progress() -> None:
        context.emit_event(Progress("reading", label, done=done_count, total=len(chunks)))

    async def extract_with_progress(chunk: list[Episode]) -> list[ChunkExtraction]:
        nonlocal done_count
        extractions = await extractor.extract_chunk(chunk, verbatim_text)
        done_count += 1
        emit_progress()
        return extractions

    emit_progress()
    results = await gather_with_limit(
        map(extract_with_progress, chunks), context.config.limits.concurrency
    )
    return [extraction for extractions in results for extraction in extractions]


class _ChunkExtractor:
    def __init__(self, context: EngineContext, profile: ModelProfile) -> None:
        self._context = context
        self._profile = profile
        self._strategy = select_casting_strategy(profile)

    async def extract_chunk(
        self, chunk: list[Episode], verbatim_text: str = ""
    ) -> list[ChunkExtraction]:
        """Extract from `chunk`, halving it recursively if it exceeds the model's context."""
        if len(chunk) == 1 or not self._was_split(chunk):
            try:
                return [
                    ChunkExtraction(chunk, await self._request_extraction(chunk, verbatim_text))
                ]
            except PromptTooLongError:
                if len(chunk) == 1:
                    raise
        middle = len(chunk) // 2
        return await self.extract_chunk(chunk[:middle]) + await self.extract_chunk(chunk[middle:])

    def _was_split(self, chunk: list[Episode]) -> bool:
        """Return whether the journal has a reply for a prefix of `chunk` and none for all of it."""
        journal = self._context.store.journal
        if journal.get_latest_entry(_format_step(chunk)):
            return False
        return journal.has_reply_with_prefix(f"casting/read/{chunk[0].id}..")

    async def _request_extraction(
        self, chunk: list[Episode], verbatim_text: str
    ) -> ExtractionReply:
        state = self._context.state
        prompt = self._context.render_prompt(
            "entity-extractor.md",
            self._profile,
            verbatim=verbatim_text,
            passages=[chunk[0].content, *(episode.passage for episode in chunk[1:])],
            ontology=state.ontology,
            hints=state.meta.scenario.entity_hints,
        )
        call = ModelCall(
            step=_format_step(chunk),
            role="entity_extraction",
            reply_type=ExtractionReply,
            prompt=prompt,
            max_tokens=self._strategy.get_extraction_reply_tokens(self._profile),
            constrain_schema=lambda schema: self._constrain_schema(
                schema, is_verbatim=bool(verbatim_text)
            ),
        )
        reply = await self._context.llm.request_reply(call)
        self._strategy.normalize_entities(reply.entities)
        return reply

    def _constrain_schema(self, schema: SchemaConstraints, *, is_verbatim: bool) -> None:
        ontology = self._context.state.ontology
        limits = self._profile.limits
        schema["entities"]["type"].limit_values(item.name for item in ontology.entity_types)
        schema["relationships"]["type"].limit_values(ontology.relationship_names)
        if is_verbatim:
            schema.drop_fields("gist", "key_passages")
        else:
            schema["gist"].limit_sentences(1, ["It says that"])
            schema["key_passages"].limit_count(limits.min_key_passages, limits.max_key_passages)
        self._strategy.constrain_extraction(schema, ontology, is_verbatim=is_verbatim)


def _format_step(chunk: list[Episode]) -> str:
    return f"casting/read/{chunk[0].id}..{chunk[-1].id}"
