"""From a blank folder to a checked, tested and packed skill."""
