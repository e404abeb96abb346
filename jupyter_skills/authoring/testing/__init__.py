"""Runs a skill's tests in a process of their own."""
