"""Which skills there are, and which of them an agent may see."""
