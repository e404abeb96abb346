# The tools come from the development environment, so these are the versions that CI runs.
repos:
  - repo: local
    hooks:
      - id: ruff
        name: ruff
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types: [python]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^jupyter_skills/.*\.py$
        pass_filenames: false
      - id: layers
        name: direction of imports
        entry: lint-imports
        language: system
        files: ^jupyter_skills/.*\.py$
        pass_filenames: false
      - id: labextension
        name: tsc, ESLint and Prettier
        entry: npm --prefix labextension run lint
        language: system
        files: ^labextension/
        pass_filenames: false
