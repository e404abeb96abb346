"""The record of which code a person on this machine has seen."""
