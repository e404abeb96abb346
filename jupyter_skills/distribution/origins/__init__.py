"""Where skills are installed from: git repositories, archives and folders."""
