"""The check of one sentence: its citations, quotes, speakers and numbers."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from swarmfish_tui.analysis import figure_claims
from swarmfish_tui.analysis.lexicon import NEGATION, compile_words, extract_stems
from swarmfish_tui.analysis.quantities import Quantity, parse_quantities
from swarmfish_tui.analysis.quantity_support import is_rhetorical, supports_quantity
from swarmfish_tui.analysis.speakers import SpeakerIndex, SpeakerMention, find_group_side
from swarmfish_tui.domain.stance import Side
from swarmfish_tui.util.text import collapse_whitespace, normalize_text, split_words, truncate_text

_QUOTE = re.compile(
    r"\"([^\"]+)\"|“([^”]+)”|«([^»]+)»|「([^」]+)」|(?<!\w)['‘](\S[^‘]*?\S)['’](?!\w)"
)
_PRONOUN = re.compile(r"(?:She|He|Her|His)\b")
_RECOMMENDATION = compile_words(r"should consider recommend\w*")
_MIN_QUOTE_SIMILARITY = 0.6
_MIN_QUOTE_WORDS = 3


@dataclass(frozen=True)
class CitableSource:
    id: str
    label: str
    text: str
    speaker: str = ""
    side: Side | None = None
    """The speaker's side when it posted."""
    round: int | None = None
    figure_key: str = ""
    note: str = ""
    """Printed beside every citation, such as "hypothetical event"."""


class UntraceableError(Exception):
    """The message tells the writer what to correct."""


def _omits_negation(sentence: str, source_text: str) -> bool:
    """Return True if `sentence` has "will cancel" where the source only has "not cancel"."""
    claim = normalize_text(sentence)
    source = normalize_text(source_text)
    return not NEGATION.search(claim) and any(
        source.count(verb) == 1
        and re.search(rf"(?:will not|would not|won['’]t|never) {verb}\b", source)
        for verb in re.findall(r"\b(?:s?he|they) (?:will|would) (\w+)", claim)
    )


@dataclass
class SentenceCheck:
    """`candidates` may support the sentence. Those that do are appended to `used`."""

    cast: SpeakerIndex
    candidates: Sequence[CitableSource]
    passages: Sequence[CitableSource]
    figures: Sequence[CitableSource]
    exempt_text: str
    is_cited: bool
    """Whether the writer chose `candidates`."""
    is_proposal: bool
    subject: str = ""
    """The last named speaker, to whom a leading pronoun refers."""
    used: list[str] = field(default_factory=list)
    repair_count: int = 0

    def verify_sentence(self, sentence: str) -> str:
        """Return `sentence` with exact quotes, or raise UntraceableError."""
        masked = _QUOTE.sub(lambda match: "\0" * len(match[0]), sentence)
        mentions = self.cast.find_mentions(masked)
        subjects = [mention for mention in mentions if mention.is_subject]
        if not _PRONOUN.match(sentence):
            self.subject = ""
        unquoted: list[str] = []

        def replace_quote(match: re.Match[str]) -> str:
            earlier = [mention for mention in subjects if mention.start < match.start()]
            speaking = [mention for mention in earlier if mention.is_speaking]
            # After a leading pronoun, a name that is not speaking is only an object.
            nearest = speaking[-1:] or ([] if self.subject else earlier[-1:] or subjects[:1])
            speaker = nearest[0].speaker.name if nearest else self.subject
            quoted = match[match.lastindex or 0]
            if exact := self._find_quote(quoted, speaker, normalize_text(masked[: match.start()])):
                return exact
            is_term = len(split_words(quoted)) < _MIN_QUOTE_WORDS
            if speaker or not (is_term or self.is_proposal):
                owner = f"post by {speaker}" if speaker else "source"
                raise UntraceableError(f'no cited {owner} says "{truncate_text(quoted, 80)}"')
            unquoted.append(quoted)
            self.repair_count += 1
            return quoted

        checked = _QUOTE.sub(replace_quote, sentence)
        self._verify_speakers(masked, mentions)
        text = self.cast.mask_names(". ".join([re.sub("\0+", " it ", masked), *unquoted]))
        for quantity in parse_quantities(text):
            if not is_rhetorical(quantity) and not self._trace_quantity(quantity, mentions):
                raise UntraceableError(
                    f'no cited source gives "{quantity.text}" with that unit, direction and subject'
                )
        values = {figure.figure_key: figure.text for figure in self.figures}
        if phrase := figure_claims.find_false_quantifier(normalize_text(text), values):
            raise UntraceableError(f'the figures contradict "{phrase}"')
        if subjects and not self.subject:
            self.subject = subjects[0].speaker.name
        return checked

    def _find_quote(self, quoted: str, speaker: str, preceding: str) -> str | None:
        phrase = quoted.strip(" .,;:!?…。，！？")
        punctuation = quoted[-1] if quoted[-1] in ".,!?。，" else ""
        side = None if speaker else find_group_side(preceding)
        cited = [
            source
            for source in self.candidates
            if not source.figure_key and (not speaker or source.speaker == speaker)
            if not side or source.side in (side, None)
        ]
        # An agent may refer to the announcement's wording, but did not say it.
        is_direct_speech = re.search(r"(?:said|says|wrote|writes)\W*$", preceding)
        documents = [
            source
            for source in (*self.candidates, *self.passages)
            if not source.speaker and not source.figure_key
            if not (speaker and is_direct_speech) or speaker in source.text
        ]
        escaped = re.sub("['’]", "['’]", re.escape(phrase))
        pattern = re.compile(rf"(?<![a-z\d]){escaped}(?![a-z\d]|[.,]\d)", re.IGNORECASE)
        for source in (*cited, *documents):
            text = collapse_whitespace(re.sub(r"~~.+?~~|\[\^\w+\]", "", source.text))
            if occurrence := pattern.search(text):
                lead_in = re.split(r"[.,;:!?]", normalize_text(text[: occurrence.start()]))[
                    -1
                ].split()[-2:]
                if NEGATION.search(" ".join(lead_in)) and not NEGATION.search(preceding):
                    raise UntraceableError(
                        f'the quote "{truncate_text(phrase, 80)}" omits a negation'
                    )
                self.used.append(source.id)
                return f"“{occurrence[0]}”{punctuation}"
        if len(split_words(phrase)) < _MIN_QUOTE_WORDS or not self.is_cited:
            return None
        scored = [
            (
                SequenceMatcher(None, normalize_text(phrase), normalize_text(part)).ratio(),
                source.id,
                part,
            )
            for source in cited
            for part in re.split(r"(?<=[.!?])\s+|(?<=[。！？])", collapse_whitespace(source.text))
        ]
        similarity, source_id, passage = max(scored, default=(0.0, "", ""))
        is_negated = bool(NEGATION.search(normalize_text(phrase)))
        if similarity < _MIN_QUOTE_SIMILARITY or is_negated != bool(
            NEGATION.search(normalize_text(passage))
        ):
            return None
        if not all(supports_quantity(passage, quantity) for quantity in parse_quantities(phrase)):
            return None
        self.used.append(source_id)
        self.repair_count += 1
        return f"“{passage.rstrip('.。')}”{punctuation}"

    def _verify_speakers(self, sentence: str, mentions: list[SpeakerMention]) -> None:
        posts = [source for source in self.candidates if source.speaker]
        side = find_group_side(normalize_text(sentence))
        if (
            side
            and self.is_cited
            and posts
            and all(post.side not in (side, None) for post in posts)
        ):
            raise UntraceableError(f'none of the cited posts is from the "{side}" side')
        for name in self.cast.find_unknown_speakers(sentence):
            texts = (self.exempt_text, *(source.text for source in self.candidates))
            if not any(name.split()[-1].casefold() in text.casefold() for text in texts):
                raise UntraceableError(f"{name} is not in the cast or in a cited source")
        stems = extract_stems(self.cast.mask_names(sentence))

        def count_shared(source: CitableSource) -> int:
            return len(stems & extract_stems(source.text))

        speaking = {mention.speaker.name for mention in mentions if mention.is_speaking}
        for mention in mentions:
            name = mention.speaker.name
            if mention.side and mention.speaker.sides and mention.side not in mention.speaker.sides:
                raise UntraceableError(f'{name} was never on the "{mention.side}" side')
            if not mention.is_speaking or self.is_proposal:
                continue
            own = [post for post in posts if post.speaker == name]
            documents = (s for s in (*self.candidates, *self.passages) if not s.speaker)
            own += [
                source for source in documents if name in source.text and count_shared(source) > 1
            ]
            if not own:
                raise UntraceableError(f"no cited post is by {name}")
            best = max(own, key=count_shared)
            rival = max((count_shared(p) for p in posts if p.speaker not in speaking), default=0)
            if rival >= 3 and count_shared(best) * 3 <= rival and len(mentions) == 1:
                raise UntraceableError(f"another agent said what is attributed to {name}")
            rounds = {q.value for q in parse_quantities(sentence) if q.unit == "round"}
            if (
                rounds
                and len(speaking) == 1
                and all(s.round and s.round not in rounds for s in own)
            ):
                raise UntraceableError(f"the cited post by {name} is from another round")
            if self.is_cited and all(_omits_negation(sentence, source.text) for source in own):
                raise UntraceableError(f"the cited post by {name} says the opposite")
            self.used.append(best.id)

    def _trace_quantity(self, claim: Quantity, mentions: list[SpeakerMention]) -> bool:
        is_proposal = self.is_proposal or _RECOMMENDATION.search(claim.sentence)
        if is_proposal and claim.unit.startswith(("minute", "month", "date")):
            return True
        cited_figures = [source for source in self.candidates if source.figure_key]
        for figure in (*cited_figures, *self.figures):
            is_cited = figure in cited_figures
            if figure_claims.matches_figure(
                claim, figure.figure_key, figure.text, is_cited=is_cited
            ):
                self.used.append(figure.id)
                return True
        if not claim.unit and self._is_cast_number(claim, mentions):
            return True
        # A number that is attributed to an agent must not come from another agent's post.
        names = {mention.speaker.name for mention in mentions}
        is_attributed = any(mention.is_speaking or not mention.start for mention in mentions)
        sources = (
            source
            for source in self.candidates
            if not source.figure_key
            if not (is_attributed and source.speaker) or source.speaker in names
        )
        if self.is_cited and self._use_first(sources, claim):
            return True
        return supports_quantity(self.exempt_text, claim) or self._use_first(sources, claim)

    def _use_first(self, sources: Iterable[CitableSource], claim: Quantity) -> bool:
        source = next((source for source in sources if supports_quantity(source.text, claim)), None)
        if source:
            self.used.append(source.id)
        return source is not None

    def _is_cast_number(self, claim: Quantity, mentions: list[SpeakerMention]) -> bool:
        """Return True for a named agent's stance, or for a count of the cited speakers."""
        stance = float((claim.sign or 1) * claim.value)
        if "." in claim.text and any(stance in mention.speaker.stances for mention in mentions):
            return True
        side = figure_claims.find_side(claim)
        speakers = {s.speaker for s in self.candidates if s.speaker and side in (None, s.side)}
        is_cast = figure_claims.CAST_NOUN.match(claim.after) or not claim.nouns
        return bool(self.is_cited and is_cast and claim.value == len(speakers))
