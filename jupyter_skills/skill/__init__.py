"""One skill: its model, its files and the parser of its `SKILL.md`."""
