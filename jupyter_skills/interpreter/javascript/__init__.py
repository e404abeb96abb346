"""JavaScript and TypeScript entrypoints, which run on QuickJS in a child process."""
