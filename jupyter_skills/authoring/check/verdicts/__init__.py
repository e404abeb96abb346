"""What other tools would make of a skill."""
