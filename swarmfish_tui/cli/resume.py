"""The command that resumes stopped work."""

from dataclasses import dataclass

from swarmfish_tui.domain.errors import CostCapReached

_CAP_OPTIONS = {
    "max_cost": "--max-cost USD",
    "max_unpriced_tokens": "--set limits.max_unpriced_tokens=N",
}


@dataclass(frozen=True)
class ResumeCommand:
    arguments: tuple[str, ...] = ()
    """The arguments of `swarmfish-tui`. Without any, the user repeats the last command."""

    def format_hint(self, error: BaseException | None = None) -> str:
        """Return the instruction, with the option that raises the cap if `error` reached one."""
        cap_options = []
        if isinstance(error, CostCapReached):
            cap_options.append(_CAP_OPTIONS[error.setting])
        if self.arguments:
            return f"Resume with `{' '.join(['swarmfish-tui', *self.arguments, *cap_options])}`."
        if cap_options:
            return f"Run the same command with `{cap_options[0]}` to resume."
        return "Run the same command to resume."


SAME_COMMAND = ResumeCommand()
