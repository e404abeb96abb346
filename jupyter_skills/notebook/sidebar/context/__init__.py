"""What each agent is sent with every request, worked out without importing Deep Agents."""
