# The whole project, as in CI: pre-commit names no deleted file, and a change to the options, a
# manifest or an imported file can break files that did not change.
- id: budgetlint
  name: budgetlint
  description: Check the context budgets of AI agents
  entry: budgetlint
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  always_run: true
  pass_filenames: false
- id: budgetlint-changed
  name: budgetlint (changed files)
  description: Check the context budgets in the changed files only
  entry: budgetlint --quiet
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
  files: (?i)(\.(md|markdown|ya?ml|jsonc?|toml|py)|(^|/)Abbyfile)$
  require_serial: true
