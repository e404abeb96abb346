"""Making a command work as a skill writes it."""
