"""How the results of `eval`, `compare` and `tune` are shown."""
