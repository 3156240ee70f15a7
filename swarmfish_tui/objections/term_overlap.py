"""Matching texts by their shared terms, for a model that is too small to do it."""

from collections.abc import Sequence

from swarmfish_tui.analysis.lexicon import extract_stems
from swarmfish_tui.domain.objections import Objection
from swarmfish_tui.objections.matching import MAX_NEW_OBJECTIONS, MatchRequest, MatchResult
from swarmfish_tui.objections.replies import MAX_TEXT_LENGTH
from swarmfish_tui.util.text import collapse_whitespace, split_sentences, truncate_text

_MIN_SHARED_TERMS = 2
_MIN_OVERLAP = 0.3


def find_closest_text(text: str, candidates: Sequence[str]) -> int | None:
    """Return the index of the candidate that shares the most terms with `text`, if enough do."""
    terms = extract_stems(text)
    best_index = None
    best_overlap = 0.0
    for index, candidate in enumerate(candidates):
        candidate_terms = extract_stems(candidate)
        shared_count = len(terms & candidate_terms)
        if shared_count >= _MIN_SHARED_TERMS:
            overlap = shared_count / min(len(terms), len(candidate_terms))
            if overlap >= _MIN_OVERLAP and overlap > best_overlap:
                best_index = index
                best_overlap = overlap
    return best_index


def find_closest_sentence(text: str, draft: str) -> str:
    """Return the sentence of `draft` that `text` is about, or an empty string."""
    sentences = [sentence for sentence in split_sentences(draft) if len(sentence) < MAX_TEXT_LENGTH]
    index = find_closest_text(text, sentences)
    return "" if index is None else sentences[index]


class TermOverlapMatcher:
    """A matcher that makes no call. An unmatched comment becomes an objection in its own words."""

    async def match_comments(self, request: MatchRequest) -> MatchResult:
        result = MatchResult()
        listed_texts = [objection.text for objection in request.objections]
        for comment in request.comments:
            if comment.is_supportive:
                continue
            new_texts = [objection.text for objection, _ in result.new_objections]
            index = find_closest_text(comment.text, listed_texts + new_texts)
            if index is None:
                if request.finds_new and len(new_texts) < MAX_NEW_OBJECTIONS:
                    objection = Objection(
                        text=truncate_text(collapse_whitespace(comment.text), MAX_TEXT_LENGTH),
                        quote=find_closest_sentence(comment.text, request.draft),
                        who=comment.author,
                        severity="low",
                    )
                    result.new_objections.append((objection, [comment.id]))
            elif index < len(listed_texts):
                result.comment_ids.setdefault(request.objections[index].id, []).append(comment.id)
            else:
                result.new_objections[index - len(listed_texts)][1].append(comment.id)
        return result
