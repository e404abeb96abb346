"""What an agent was told, and what it did."""
