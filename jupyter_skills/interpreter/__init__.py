"""`@/skills/` imports: what they resolve to, and the entrypoints that they run."""
