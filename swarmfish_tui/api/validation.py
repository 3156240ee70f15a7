"""The argument checks that a form can run before it submits."""

from swarmfish_tui.runtime.validation import validate_poll, validate_run_count

__all__ = ["validate_poll", "validate_run_count"]
