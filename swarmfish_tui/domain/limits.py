"""Fixed limits. Input that exceeds one is rejected before any work is done."""

MAX_FILE_BYTES = 50_000_000
MAX_VERBATIM_TOKENS = 25_000
MAX_SEED_CHARACTERS = 5_000_000
MAX_PDF_PAGES = 2_000
MAX_DIRECTORY_FILES = 2_000
MAX_YAML_BYTES = 6_000_000
MAX_YAML_DEPTH = 32
MAX_YAML_VALUES = 100_000
MAX_AGENTS = 5_000
MAX_ROUNDS = 2_000
MAX_MESSAGE_CHARACTERS = 4_000

MAX_ROUND_ATTEMPTS = 3
"""The number of consecutive failures of one round that stops a run."""
