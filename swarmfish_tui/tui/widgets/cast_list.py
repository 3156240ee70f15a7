"""The list of the cast, for screens that show one agent at a time."""

from typing import override

from textual.message import Message

from swarmfish_tui.domain.persona import Persona
from swarmfish_tui.tui.render.lines import Line, justify_line, make_span
from swarmfish_tui.tui.render.marks import render_stance
from swarmfish_tui.tui.state.session import SimulationSession
from swarmfish_tui.tui.widgets.virtual_list import VirtualList


class CastList(VirtualList[Persona]):
    """A list of personas whose cursor is the session's selected agent.

    An `OptionList` takes about 60 ms of CPU time to load 5,000 personas, at every round.
    """

    class PersonaHighlighted(Message):
        """The user moved the cursor."""

    class PersonaDoubleClicked(Message):
        """The user double-clicked the persona under the cursor."""

    def __init__(self, session: SimulationSession, title: str) -> None:
        super().__init__(classes="pane")
        self._session = session
        self.border_title = title

    def reload_personas(self) -> None:
        personas = self._session.world.personas
        agent_id = self._session.agent_id
        index = list(personas).index(agent_id) if agent_id in personas else 0
        self.set_rows(list(personas.values()), cursor=index)

    @override
    def render_row(self, row: Persona, width: int) -> list[Line]:
        styles = self.theme_styles
        stance = render_stance(self._session.world.get_stance(row.agent_id), styles)
        return [
            justify_line([make_span(row.name, styles.strong)], [stance], width),
            [make_span(row.persona.role, styles.muted)],
        ]

    @override
    def handle_cursor_moved(self) -> None:
        self._session.select_agent(self.rows[self.cursor].agent_id)
        self.post_message(self.PersonaHighlighted())

    @override
    def action_open_row(self) -> None:
        self.post_message(self.PersonaDoubleClicked())
