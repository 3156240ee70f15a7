"""The syntax of the ids that a report cites. The TUI imports it before its first paint."""

CITATION_ID_PATTERN = r"(?:act|seed|fig|talk|fact|event)-[\w-]*\w"
