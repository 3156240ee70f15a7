"""The id, default keys and title of every key binding.

The ids are user configuration (`tui.keys`), so they never change. Each screen or widget maps ids to
its own action methods with `bind_actions`. The footer, the help and the palette use the result.
"""

from collections.abc import Mapping
from typing import NamedTuple

from textual.binding import Binding, BindingType
from textual.dom import DOMNode
from textual.keys import format_key

_UNBOUND_PREFIX = "unbound:"


class BindingSpec(NamedTuple):
    keys: str
    """Comma-separated Textual key names. Empty if only the palette offers the action."""
    title: str
    """The title in the palette and the help."""
    label: str = ""
    """The label in the footer. Empty to leave the binding out of the footer."""
    priority: bool = False
    """Whether it overrides the bindings of a focused text field."""


BINDING_SPECS = {
    "app.command_palette": BindingSpec(
        "ctrl+p", "Open the command palette", "commands", priority=True
    ),
    "app.help": BindingSpec("question_mark,f1", "Help for this pane", "help"),
    "app.toggle_dark": BindingSpec("T", "Switch between dark and light"),
    "app.change_theme": BindingSpec("", "Choose a theme"),
    "app.raise_cap": BindingSpec("", "Change the cost cap"),
    "app.choose_model": BindingSpec("", "Choose a model"),
    "app.enter_key": BindingSpec("", "Enter an API key"),
    "app.quit": BindingSpec("ctrl+q", "Quit", priority=True),
    "list.up": BindingSpec("up,k", "Up"),
    "list.down": BindingSpec("down,j", "Down"),
    "list.page_up": BindingSpec("pageup,ctrl+u", "Page up"),
    "list.page_down": BindingSpec("pagedown,ctrl+d", "Page down"),
    "list.first": BindingSpec("home,g", "First"),
    "list.last": BindingSpec("end,G", "Last"),
    "home.open": BindingSpec("enter", "Open", "open"),
    "home.new": BindingSpec("n", "New simulation", "new"),
    "home.resume": BindingSpec("space", "Resume this simulation", "resume"),
    "home.rename": BindingSpec("e,f2", "Rename this simulation", "rename"),
    "home.delete": BindingSpec("d,delete", "Delete this simulation", "delete"),
    "home.lessons": BindingSpec("L", "Show the lessons", "lessons"),
    "home.workspace": BindingSpec("w", "Open another project folder"),
    "home.quit": BindingSpec("q", "Quit", "quit"),
    "form.start": BindingSpec(
        "ctrl+s", "Find the objections, and cast", "find objections", priority=True
    ),
    "form.choose_model": BindingSpec("ctrl+l", "Choose a model", "model", priority=True),
    "form.show_text": BindingSpec(
        "ctrl+o", "Show the exact text that was read", "show text", priority=True
    ),
    "form.options": BindingSpec(
        "ctrl+t", "Set the audience, date, concessions or saved cast", "options", priority=True
    ),
    "form.back": BindingSpec("escape", "Back", "back"),
    "draft.rehearse": BindingSpec("space", "Rehearse: review the cast, then play", "rehearse"),
    "draft.build": BindingSpec("L", "Build the list of objections", "list objections"),
    "draft.ask": BindingSpec("c", "Interview the agent who raises this objection", "ask objector"),
    "draft.open": BindingSpec("enter", "Go to this objection's posts and agents", "open"),
    "draft.add": BindingSpec("a", "Add an objection; in the draft, on this passage", "add"),
    "draft.dismiss": BindingSpec("d,delete", "Dismiss or restore this objection", "dismiss"),
    "draft.background": BindingSpec("b", "Show the private background check", "background"),
    "draft.merge": BindingSpec("m", "Merge this objection into another", "merge"),
    "draft.move_up": BindingSpec("K,shift+up", "Rank this objection higher", "rank up"),
    "draft.move_down": BindingSpec("J,shift+down", "Rank this objection lower", "rank down"),
    "draft.details": BindingSpec("v", "Read this objection's evidence in full", "details"),
    "draft.unpin": BindingSpec("u", "Unpin this objection's answers", "unpin"),
    "draft.compare": BindingSpec("A", "Compare the list with the real reactions", "real reactions"),
    "draft.simulation": BindingSpec("o,D", "Go to the simulation", "simulation"),
    "draft.report": BindingSpec("r", "Show the report", "report"),
    "draft.earlier": BindingSpec("left_square_bracket", "Go back one round", "earlier"),
    "draft.later": BindingSpec("right_square_bracket", "Go forward one round", "later"),
    "draft.latest": BindingSpec("right_curly_bracket", "Go to the latest round"),
    "draft.switch_pane": BindingSpec("left,right,h,l", "Go to the other pane"),
    "draft.zoom": BindingSpec("z", "Zoom the focused pane", "zoom"),
    "draft.stop": BindingSpec("x", "Stop the casting or the run now"),
    "draft.choose_model": BindingSpec("M", "Choose a model"),
    "draft.back": BindingSpec("escape", "Leave the zoom, or go back", "back"),
    "draft.quit": BindingSpec("q", "Quit"),
    "draft.next_mark": BindingSpec("n", "Go to the next marked passage", "next mark"),
    "draft.previous_mark": BindingSpec("N", "Go to the previous marked passage"),
    "actual.remember": BindingSpec(
        "a", "Add these reactions to the project's history", "add to history"
    ),
    "review.start": BindingSpec("space", "Start the rounds", "start"),
    "review.edit": BindingSpec("e,enter", "Edit this agent", "edit"),
    "review.add": BindingSpec("a", "Add an agent", "add"),
    "review.remove": BindingSpec("d,delete", "Remove this agent", "remove"),
    "review.segments": BindingSpec("s", "Edit the public's segments", "segments"),
    "review.background": BindingSpec("b", "Show the private background check", "background"),
    "review.proposition": BindingSpec("o", "Edit the proposition", "proposition"),
    "review.save": BindingSpec("S", "Save this cast for other drafts", "save"),
    "review.back": BindingSpec("escape", "Back", "back"),
    "review.quit": BindingSpec("q", "Quit"),
    "simulation.play": BindingSpec("space", "Pause or resume", "play"),
    "simulation.objections": BindingSpec("o,D", "Show the draft and its objections", "objections"),
    "simulation.inject": BindingSpec("i", "Inject an event", "inject"),
    "simulation.interview": BindingSpec("c", "Interview the selected agent", "chat"),
    "simulation.report": BindingSpec("r", "Show the report", "report"),
    "simulation.poll": BindingSpec("p", "Poll the public and the cast", "poll"),
    "simulation.fork": BindingSpec("f", "Fork, and play on with another event", "fork"),
    "simulation.earlier": BindingSpec("left_square_bracket", "Go back one round", "earlier"),
    "simulation.later": BindingSpec("right_square_bracket", "Go forward one round", "later"),
    "simulation.step": BindingSpec("n", "Play one round, then pause", "step"),
    "simulation.public": BindingSpec(
        "5", "Show what is loud beside what the public holds", "public"
    ),
    "simulation.compare": BindingSpec(
        "d", "Compare with its forks, variants or original", "compare"
    ),
    "simulation.ensemble": BindingSpec("E", "Play an ensemble, for ranges"),
    "simulation.predictions": BindingSpec("O", "Record the outcomes of its predictions"),
    "simulation.lessons": BindingSpec("L", "Show the lessons"),
    "simulation.beginning": BindingSpec("left_curly_bracket", "Go to before the first round"),
    "simulation.latest": BindingSpec("right_curly_bracket", "Go to the latest round"),
    "simulation.replay": BindingSpec("R", "Replay the finished rounds"),
    "simulation.faster": BindingSpec("plus,equals_sign", "Replay faster"),
    "simulation.slower": BindingSpec("minus", "Replay slower"),
    "simulation.more_rounds": BindingSpec("m", "Play more rounds"),
    "simulation.stop": BindingSpec("x", "Stop the run now"),
    "simulation.speak": BindingSpec("I", "Speak as the selected agent"),
    "simulation.interview_all": BindingSpec("C", "Put one question to the whole cast"),
    "simulation.announcement": BindingSpec("A", "Read the announcement"),
    "simulation.background": BindingSpec("B", "Show the private background check"),
    "simulation.choose_model": BindingSpec("M", "Choose a model"),
    "simulation.review": BindingSpec("", "Review the cast"),
    "simulation.save_cast": BindingSpec("", "Save this cast for other drafts"),
    "simulation.back": BindingSpec(
        "escape", "Clear the filter, leave the zoom, or go home", "back"
    ),
    "simulation.quit": BindingSpec("q", "Quit", "quit"),
    "panes.search": BindingSpec("slash", "Search the focused pane", "search"),
    "panes.zoom": BindingSpec("z", "Zoom the focused pane", "zoom"),
    "panes.agents": BindingSpec("1", "Go to the agents"),
    "panes.feed": BindingSpec("2", "Go to the feed"),
    "panes.sentiment": BindingSpec("3", "Go to the sentiment chart"),
    "panes.graph": BindingSpec("4", "Go to the graph"),
    "panes.previous": BindingSpec("left,h", "Go to the previous pane"),
    "panes.next": BindingSpec("right,l", "Go to the next pane"),
    "agents.card": BindingSpec("enter", "Show this agent's card", "card"),
    "agents.sort": BindingSpec("s", "Sort the agents", "sort"),
    "agents.side": BindingSpec("v", "Show one side's agents", "side"),
    "feed.thread": BindingSpec("enter", "Open or close this post's whole thread", "thread"),
    "feed.thoughts": BindingSpec("t", "Show or hide private thoughts", "thoughts"),
    "feed.only_agent": BindingSpec("a", "Filter the feed by the selected agent"),
    "feed.only_kind": BindingSpec("v", "Filter the feed by type"),
    "feed.only_platform": BindingSpec("P", "Filter the feed by platform"),
    "feed.copy": BindingSpec("y", "Copy this post"),
    "sentiment.factions": BindingSpec("v", "Show or hide the factions", "factions"),
    "graph.follow": BindingSpec("enter", "Follow this relation", "follow"),
    "graph.retrace": BindingSpec("backspace,b", "Go back along the relations followed", "back"),
    "graph.evidence": BindingSpec("o", "Jump to the post that is the evidence", "evidence"),
    "graph.entities": BindingSpec("e", "List every entity", "entities"),
    "inject.suggest": BindingSpec(
        "ctrl+t", "Suggest three twists", "suggest twists", priority=True
    ),
    "inject.back": BindingSpec("escape", "Close", "close"),
    "events.choose": BindingSpec("enter", "Edit this event, or take this twist", "edit"),
    "events.cancel": BindingSpec("d,delete", "Cancel this pending event", "cancel event"),
    "interview.previous": BindingSpec("up", "Previous agent", "previous", priority=True),
    "interview.next": BindingSpec("down", "Next agent", "next agent", priority=True),
    "interview.everyone": BindingSpec("ctrl+t", "Ask the whole cast", "everyone", priority=True),
    "interview.pin": BindingSpec(
        "ctrl+s",
        "Pin the latest answer to an objection, which makes it shareable",
        "pin and share",
        priority=True,
    ),
    "interview.earlier": BindingSpec("pageup", "Scroll the answers up"),
    "interview.later": BindingSpec("pagedown", "Scroll the answers down"),
    "interview.back": BindingSpec("escape", "Cancel the answer, or go back", "back"),
    "report.write": BindingSpec("w", "Write the report, or write it again", "write"),
    "report.ask": BindingSpec("a", "Ask a follow-up question", "ask"),
    "report.citations": BindingSpec("c", "Go to the cited posts", "citations"),
    "report.jump": BindingSpec("enter", "Jump to the cited post", "go to post"),
    "report.copy": BindingSpec("y", "Copy the report", "copy"),
    "report.back": BindingSpec("escape,r", "Cancel the writing, or go back", "back"),
    "report.quit": BindingSpec("q", "Quit"),
    "forecast.copy": BindingSpec("y", "Copy this page", "copy"),
    "forecast.back": BindingSpec("escape", "Stop the work, or go back", "back"),
    "forecast.quit": BindingSpec("q", "Quit"),
    "public.earlier": BindingSpec("left_square_bracket", "Go back one round", "earlier"),
    "public.later": BindingSpec("right_square_bracket", "Go forward one round", "later"),
    "poll.ask": BindingSpec("p", "Ask another question", "poll again"),
    "ensemble.runs": BindingSpec("E", "Change the number of runs", "more runs"),
    "segments.edit": BindingSpec("e,enter", "Edit this segment", "edit"),
    "segments.add": BindingSpec("a", "Add a segment", "add"),
    "segments.remove": BindingSpec("d,delete", "Remove this segment", "remove"),
    "segments.load": BindingSpec("o", "Load the segments from a CSV file", "load CSV"),
    "segments.back": BindingSpec("escape", "Back", "back"),
    "segments.quit": BindingSpec("q", "Quit"),
    "background.accept": BindingSpec("a,enter", "Accept this stakeholder or twist", "accept"),
    "background.check": BindingSpec("c", "Run the background check", "check"),
    "background.back": BindingSpec("escape", "Back", "back"),
    "background.quit": BindingSpec("q", "Quit"),
    "lessons.search": BindingSpec("slash", "Search the lessons", "search"),
    "lessons.add": BindingSpec("a", "Add a lesson", "add"),
    "lessons.correct": BindingSpec("c", "Correct this lesson", "correct"),
    "lessons.remove": BindingSpec("d,delete", "Remove this lesson", "remove"),
    "lessons.approve": BindingSpec("p", "Approve this lesson for the current models", "approve"),
    "lessons.archive": BindingSpec("v", "Show or hide the archived lessons", "archive"),
    "lessons.back": BindingSpec("escape", "Clear the search, or go back", "back"),
    "lessons.quit": BindingSpec("q", "Quit"),
    "predictions.happened": BindingSpec("y", "Record that this happened", "happened"),
    "predictions.did_not": BindingSpec("n", "Record that this did not happen", "did not"),
    "predictions.back": BindingSpec("escape", "Back", "back"),
    "predictions.quit": BindingSpec("q", "Quit"),
    "table.jump": BindingSpec("enter", "Jump to this row's post", "go to post"),
    "table.copy": BindingSpec("y", "Copy this table", "copy"),
    "table.back": BindingSpec("escape", "Back", "back"),
    "table.quit": BindingSpec("q", "Quit"),
}


def is_list_binding(binding_id: str | None) -> bool:
    """Return whether `binding_id` moves the cursor of a list or scrolls a page."""
    return binding_id is not None and binding_id.startswith("list.")


def bind_actions(actions: Mapping[str, str]) -> list[BindingType]:
    """Build a `BINDINGS` list from `actions`, which maps binding ids to action names."""
    bindings: list[BindingType] = []
    for binding_id, action in actions.items():
        spec = BINDING_SPECS[binding_id]
        binding = Binding(
            key=spec.keys or f"{_UNBOUND_PREFIX}{binding_id}",
            action=action,
            description=spec.label,
            show=bool(spec.label),
            tooltip=spec.title,
            id=binding_id,
            priority=spec.priority,
        )
        bindings.append(binding)
    return bindings


def get_node_bindings(node: DOMNode) -> list[Binding]:
    """Return the bindings of `node` that have a spec, its own before the inherited ones."""
    return [
        binding
        for node_class in type(node).__mro__
        for binding in vars(node_class).get("BINDINGS", ())
        if isinstance(binding, Binding) and binding.id in BINDING_SPECS
    ]


LIST_BINDINGS = bind_actions(
    {
        "list.up": "cursor_up",
        "list.down": "cursor_down",
        "list.page_up": "page_up",
        "list.page_down": "page_down",
        "list.first": "first",
        "list.last": "last",
    }
)


class Keymap:
    """The keys of each binding id, with the user's `tui.keys` overrides applied."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._overrides = dict(overrides)

    def get_keys(self, binding_id: str) -> list[str]:
        """Return the display names of the keys that are bound to `binding_id`."""
        keys = self._overrides.get(binding_id) or BINDING_SPECS[binding_id].keys
        return [format_key(key.strip()).replace("ctrl+", "^") for key in keys.split(",") if key]

    def get_key(self, binding_id: str) -> str:
        """Return the display name of the first key, or "" if `binding_id` is unbound."""
        return next(iter(self.get_keys(binding_id)), "")
