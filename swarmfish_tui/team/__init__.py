"""Tool-using agents: the agent loop, teams, tools and hooks."""
