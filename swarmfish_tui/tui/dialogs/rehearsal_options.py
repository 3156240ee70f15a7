"""The optional settings of a new simulation: audience, time, concessions and a saved cast."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.app import App

from swarmfish_tui.config.time_values import parse_horizon, parse_start_time
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.tui.dialogs.form import FormDialog, FormField
from swarmfish_tui.tui.dialogs.persona import split_semicolon_list

_HELP_TEXT = (
    "All optional. The rounds run from the date to the horizon, and the announcer concedes only "
    "what you list here."
)


@dataclass(frozen=True)
class RehearsalOptions:
    """The text of each field, in the order of the dialog. An empty one uses the default."""

    audience: str = ""
    start_time: str = ""
    horizon: str = ""
    concessions: str = ""
    cast: str = ""

    def to_settings(self) -> dict[str, Any]:
        """Return the config values, by dotted key."""
        settings = {
            "simulation.start_time": self.start_time,
            "simulation.horizon": self.horizon,
            "simulation.concessions": split_semicolon_list(self.concessions),
        }
        return {key: value for key, value in settings.items() if value}

    def format_summary(self) -> str:
        values = {
            "from": self.start_time,
            "over": self.horizon,
            "cast": self.cast,
            "for": self.audience,
            "may concede": self.concessions,
        }
        return " · ".join(f"{label} {value}" for label, value in values.items() if value)

    def validate_values(self, cast_names: Sequence[str]) -> None:
        for label, text, parse_text in (
            ("Date", self.start_time, parse_start_time),
            ("Horizon", self.horizon, parse_horizon),
        ):
            try:
                if text:
                    parse_text(text)
            except ValueError as error:
                raise InputError(f"{label} {text!r} is invalid: it {error}.") from error
        if self.cast and self.cast not in cast_names:
            names = ", ".join(cast_names) or "none"
            raise InputError(f"There is no saved cast named {self.cast!r}. Saved casts: {names}.")


async def prompt_for_options(
    app: App[Any], options: RehearsalOptions, cast_names: Sequence[str]
) -> RehearsalOptions:
    """Return the edited options, or `options` if the user cancels."""
    cast_hint = "none yet: the cast review saves one"
    if cast_names:
        cast_hint = f"none; or type {', '.join(cast_names)}"
    fields = [
        FormField("Audience", options.audience, "who will read it, such as our paying customers"),
        FormField("Date", options.start_time, "when it goes out: 2027-03-01, or 2027-03-01 09:00"),
        FormField("Horizon", options.horizon, "how long to follow it: 48 hours, 3 days, 2 weeks"),
        FormField("Concede", options.concessions, "what you could give, with ; between"),
        FormField("Saved cast", options.cast, cast_hint, suggestions=cast_names),
    ]
    dialog = FormDialog(
        "Options",
        _HELP_TEXT,
        fields,
        submit_values=lambda *values: RehearsalOptions(*values).validate_values(cast_names),
    )
    values = await app.push_screen_wait(dialog)
    return RehearsalOptions(*values) if values else options
