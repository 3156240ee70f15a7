"""Splitting a document into passages."""

from swarmfish_tui.util.text import collapse_whitespace

_MAX_HEADING_CHARACTERS = 80
_SENTENCE_ENDINGS = tuple('.!?"”’)。！？')


def split_passages(text: str, max_characters: int) -> list[str]:
    """Return each paragraph with its heading. One that exceeds `max_characters` is split."""
    from semchunk.semchunk import chunk  # Slow to import, and most drafts have no history.

    passages = []
    heading = ""
    for paragraph in filter(None, map(str.strip, text.split("\n\n"))):
        paragraph = f"{heading}\n{paragraph}".strip()
        heading = ""
        if len(paragraph) <= _MAX_HEADING_CHARACTERS and not paragraph.endswith(_SENTENCE_ENDINGS):
            heading = paragraph
        elif len(paragraph) <= max_characters:
            passages.append(paragraph)
        else:
            passages += map(str, chunk(paragraph, max_characters, token_counter=len, memoize=False))
    return [collapse_whitespace(passage) for passage in [*passages, heading] if passage]
