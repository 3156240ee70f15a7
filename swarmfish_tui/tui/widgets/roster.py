"""The agents pane: each agent's stance and its history."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import override

from textual.message import Message

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.domain.stance import SIDES, get_side
from swarmfish_tui.tui.bindings import Keymap, bind_actions
from swarmfish_tui.tui.render.lines import Line, make_cell, make_gap, make_span
from swarmfish_tui.tui.render.marks import render_sparkline, render_stance
from swarmfish_tui.tui.render.persona import render_persona_card
from swarmfish_tui.tui.state.session import SessionChange, SimulationSession
from swarmfish_tui.tui.theme import ThemeStyles
from swarmfish_tui.tui.widgets.pane import ListPane, Pane, get_next_option
from swarmfish_tui.util.text import format_count, normalize_text

_SORT_ORDERS = ("", "stance", "movement", "activity", "name")
_MIN_HEIGHT_FOR_CARD = 16
_RESERVED_CARD_HEIGHT = 10
_MAX_CARD_WIDTH = 110
_MIN_WIDTH_FOR_TABLE = 70
_MIN_SPARKLINE_WIDTH = 4
_TABLE_SPARKLINE_WIDTH = 20
_MAX_NAME_WIDTH = 28
_STANCE_WIDTH = 8
_MOOD_WIDTH = 13
_ACTION_COUNT_WIDTH = 12


class Roster(ListPane[Persona]):
    BORDER_TITLE = "1 Agents"
    HELP_TITLE = "Agents"
    HELP = (
        "Each agent's stance runs from -1 to +1: ▲ is for, ◆ undecided and ▼ against. The bars "
        "are its stance round by round, and ✎ means that it is writing. The agent that you "
        "select here is the one that the other panes show."
    )
    BINDINGS = bind_actions(
        {
            "agents.card": "open_row",
            "agents.sort": "cycle_sort_order",
            "agents.side": "cycle_side_filter",
        }
    )
    OBSERVED_CHANGES = Pane.OBSERVED_CHANGES | SessionChange.WRITING | SessionChange.STREAM

    @dataclass
    class CardRequested(Message):
        """Show the selected agent's whole card."""

        render_card: Callable[[int, ThemeStyles], list[Line]]

    def __init__(self, session: SimulationSession, keymap: Keymap, *, id: str) -> None:
        super().__init__(session, keymap, id=id)
        self._sort_key_name = ""
        self._side_filter = ""
        self._writing_agent_ids: set[str] = set()

    @override
    def handle_change(self, change: SessionChange) -> None:
        live_round = self.session.displayed_live_round
        writing_ids = set(live_round.partial_texts) if live_round else set()
        changed_ids = writing_ids ^ self._writing_agent_ids
        self._writing_agent_ids = writing_ids
        if SessionChange.WORLD in change:
            personas = self._sort_personas(self._filter_personas())
            self.set_rows(personas, self._find_selected_index(personas))
            self._update_caption()
        elif SessionChange.SELECTION in change or changed_ids:
            cursor = None
            if SessionChange.SELECTION in change:
                cursor = self._find_selected_index(self.rows)
            self.set_rows(self.rows, cursor, is_stale=lambda row: row.agent_id in changed_ids)

    def _find_selected_index(self, personas: Sequence[Persona]) -> int | None:
        for index, persona in enumerate(personas):
            if persona.agent_id == self.session.agent_id:
                return index
        return None

    def _update_caption(self) -> None:
        count = format_count(len(self.session.world.personas), "agent")
        if self.search_text or self._side_filter:
            count = f"{len(self.rows)} of {count}"
        self.set_caption(
            count,
            self._side_filter,
            f"“{self.search_text}”" if self.search_text else "",
            f"by {self._sort_key_name}" if self._sort_key_name else "",
        )

    def _filter_personas(self) -> list[Persona]:
        personas = list(self.session.world.personas.values())
        if self._side_filter:
            stances = self.session.stance_snapshot.stances
            personas = [
                persona
                for persona in personas
                if get_side(stances.get(persona.agent_id, 0)) == self._side_filter
            ]
        if query := normalize_text(self.search_text):
            personas = [
                persona
                for persona in personas
                if query in normalize_text(f"{persona.name} {persona.persona.role}")
            ]
        return personas

    def _sort_personas(self, personas: list[Persona]) -> list[Persona]:
        if not self._sort_key_name:
            return personas
        stances = self.session.stance_snapshot.stances
        baselines = self.session.trends.get_snapshot(0).stances
        sort_keys: dict[str, Callable[[Persona], float | str]] = {
            "stance": lambda p: -stances.get(p.agent_id, 0),
            "movement": lambda p: -abs(stances.get(p.agent_id, 0) - baselines.get(p.agent_id, 0)),
            "activity": lambda p: -self._get_action_count(p),
            "name": lambda p: normalize_text(p.name),
        }
        return sorted(personas, key=sort_keys[self._sort_key_name])

    def _get_action_count(self, persona: Persona) -> int:
        return self.session.stance_snapshot.action_counts.get(persona.agent_id, 0)

    def _has_two_line_rows(self, width: int) -> bool:
        fits = len(self.rows) * 2 + _RESERVED_CARD_HEIGHT <= self.drawn_size.height
        return fits and width < _MIN_WIDTH_FOR_TABLE

    @override
    def render_row(self, row: Persona, width: int) -> list[Line]:
        session = self.session
        styles = self.theme_styles
        is_table = width >= _MIN_WIDTH_FOR_TABLE
        bar_count = _TABLE_SPARKLINE_WIDTH if is_table else max(_MIN_SPARKLINE_WIDTH, width // 5)
        bar_count = min(bar_count, session.world.meta.max_rounds + 1)
        history = session.trends.get_agent_history(row.agent_id, session.displayed_round, bar_count)
        stance = [
            make_span("✎" if row.agent_id in self._writing_agent_ids else " ", styles.primary),
            make_gap(1),
            render_stance(history[-1], styles),
            make_gap(1),
            *render_sparkline(history, bar_count, styles),
        ]
        mood = session.world.get_mood(row.agent_id, session.displayed_round)
        action_count = format_count(self._get_action_count(row), "action")
        if is_table:
            line = [
                make_cell(row.name, min(_MAX_NAME_WIDTH, width // 4), styles.strong),
                *stance,
                make_gap(2),
                make_cell(mood, _MOOD_WIDTH, styles.text),
                make_cell(action_count, _ACTION_COUNT_WIDTH, styles.muted),
                make_span(row.persona.role, styles.muted),
            ]
            return [line]
        lines = [[make_cell(row.name, width - bar_count - _STANCE_WIDTH, styles.strong), *stance]]
        if self._has_two_line_rows(width):
            details = f"{mood} · {action_count}" if mood else row.persona.role
            lines.append([make_span(details, styles.muted)])
        return lines

    @override
    def render_footer(self, width: int, height: int) -> list[Line]:
        """Show as much of the selected agent's card as fits."""
        has_selection = self.session.agent_id in self.session.world.personas
        if height < _MIN_HEIGHT_FOR_CARD or not has_selection:
            return []
        styles = self.theme_styles
        list_height = len(self.rows) * (2 if self._has_two_line_rows(width) else 1)
        card_height = max(height - list_height, height * 2 // 5)
        lines = [[make_span("─" * width, styles.faint)]]
        lines += self._render_card(min(width, _MAX_CARD_WIDTH), styles)
        if len(lines) > card_height:
            hint = f"{self.keymap.get_key('agents.card')} for the whole card"
            lines[card_height - 1 :] = [[make_span(hint, styles.aside)]]
        return lines + [[]] * (card_height - len(lines))

    def _render_card(self, width: int, styles: ThemeStyles) -> list[Line]:
        world = self.session.world
        return render_persona_card(
            world.personas[self.session.agent_id],
            world,
            as_of=self.session.displayed_round,
            width=width,
            styles=styles,
        )

    @override
    def get_empty_text(self) -> str:
        return "No agent matches." if self.session.world.personas else "The cast will appear here."

    @override
    def handle_cursor_moved(self) -> None:
        if self.current_row:
            self.session.select_agent(self.current_row.agent_id)

    @override
    def clear_filter(self) -> bool:
        if not self._side_filter:
            return super().clear_filter()
        self._side_filter = ""
        self.handle_change(SessionChange.WORLD)
        return True

    @override
    def action_open_row(self) -> None:
        if self.current_row:
            self.session.select_agent(self.current_row.agent_id)
            self.post_message(self.CardRequested(self._render_card))

    def action_cycle_sort_order(self) -> None:
        self._sort_key_name = get_next_option(_SORT_ORDERS, self._sort_key_name)
        self.handle_change(SessionChange.WORLD)

    def action_cycle_side_filter(self) -> None:
        self._side_filter = get_next_option(("", *SIDES), self._side_filter)
        self.handle_change(SessionChange.WORLD)
