"""Grading a run: by code where an assertion is code, and by a model where it is text."""
