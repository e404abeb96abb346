"""Running an agent: conversations, paused runs and stopping."""
