# Settings for this project. Each line shows its default; remove the # to change one.
# `swarmfish-tui config` shows what is in force. docs/configuration.md lists every key.

# One model for every role: haiku, sonnet, opus, local, ollama:ID, openai:ID, openai:ID@URL, ...
# With none named: Claude if ANTHROPIC_API_KEY is set, otherwise the embedded model.
# model: local

# simulation:
#   max_rounds: 3
#   min_agents: 3
#   max_agents: 15
#   agents_per_round: all
#   agents_per_call: 15
#   horizon: null  # 3 days, unless round_duration_minutes is set
#   concessions: []
#   cooldown_between_rounds: false

# report:
#   style: analytical
#   max_sections: 5

# research:
#   rounds: 1
#   round2: gaps
#   max_searches: 3

# dashboard:
#   theme: dark
#   auto_open: true

# limits:
#   max_cost: 5
#   concurrency: 16
