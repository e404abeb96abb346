"""Lifts functions out of a running kernel, with all that they need, into one module."""
