"""Finding a description under which a skill is taken when it should be."""
