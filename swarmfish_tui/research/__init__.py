"""Research: a planner, concurrent workers, and one synthesis whose citations are checked."""
