"""`skills.lock`: where each installed skill came from."""
