"""The safe repairs that `check --fix` makes."""
