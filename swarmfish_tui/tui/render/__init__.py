"""Data to styled lines. Nothing here is a widget, or reads text as markup."""
