# The hooks that this repository offers to others. Both check every skill, because deleting a file
# or editing one skill can break another.
- id: check-skills
  name: check skills
  description: Finds what is wrong with Agent Skills, without running their code.
  entry: jupyter-skills check .
  language: python
  pass_filenames: false
  always_run: true
- id: check-skills-system
  name: check skills
  description: The same, with the jupyter-skills that is already installed.
  entry: jupyter-skills check .
  language: system
  pass_filenames: false
  always_run: true
