"""The config models, and loading of config files, scenarios and approvals."""
