"""The state that screens and widgets display. It contains no widgets."""
