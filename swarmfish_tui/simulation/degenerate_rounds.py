"""Detecting degenerate rounds, in which nobody acts or most agents write the same text."""

from collections import defaultdict
from itertools import chain

from swarmfish_tui.domain.actions import Action
from swarmfish_tui.util.text import split_words


def find_duplicate_ids(cohort_actions: list[list[Action]]) -> set[str]:
    """Return the ids of turns whose text is that of most speakers in their cohort or round."""
    duplicate_ids: set[str] = set()
    for actions in (*cohort_actions, list(chain(*cohort_actions))):
        text_actions = [action for action in actions if action.content and action.kind != "react"]
        ids_by_text = defaultdict(list)
        for action in text_actions:
            ids_by_text[" ".join(split_words(action.content)) or action.content].append(action.id)
        for ids in ids_by_text.values():
            if len(ids) > max(1, len(text_actions) / 2):
                duplicate_ids.update(ids)
    return duplicate_ids


def is_silent(cohort_actions: list[list[Action]]) -> bool:
    """Return whether agents had turns and all of them passed."""
    return any(cohort_actions) and not any(action.action for action in chain(*cohort_actions))
