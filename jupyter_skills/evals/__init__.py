"""Measures on the real agent whether a skill is taken when it should be, and whether it helps."""
