name: budgetlint
description: Check the context budgets of AI agents, and show how a pull request changes them
inputs:
  paths:
    description: Files and folders to check, one on each line
    default: .
  strict:
    description: Fail on warnings too
    default: "false"
  diff-base:
    description: The revision that the job summary compares budgets with. Empty for no summary
    default: ${{ github.event.pull_request.base.sha }}
  fail-on:
    description: Set it to `looser` to fail when a budget is looser than in diff-base, or to `any` to fail on every change
    default: ""
  startup-allowance:
    description: The tokens by which what loads at the start may grow under `fail-on looser`. Empty for the default of `budget diff`
    default: ""
  sarif-file:
    description: Also write the findings to this file, for code scanning
    default: ""
runs:
  using: composite
  # Inputs pass through the environment, so that the shell never reads them as code.
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install budgetlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/budgetlint"
        export PATH="$RUNNER_TEMP/budgetlint/bin:$RUNNER_TEMP/budgetlint/Scripts:$PATH"
        python -m pip install --quiet "$GITHUB_ACTION_PATH"
    - name: Summarise changed budgets
      if: inputs.diff-base != ''
      shell: bash
      env:
        INPUT_DIFF_BASE: ${{ inputs.diff-base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_STARTUP_ALLOWANCE: ${{ inputs.startup-allowance }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
      run: |
        export PATH="$RUNNER_TEMP/budgetlint/bin:$RUNNER_TEMP/budgetlint/Scripts:$PATH"
        commit_of() { git rev-parse --quiet --verify --end-of-options "$1^{commit}"; }
        is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }
        fetch() { git fetch --quiet --no-tags "$@"; }

        # A pull request is checked out as a merge into the present tip of its base branch, which
        # can be newer than the base in the event. The commit names its parents even at depth 1.
        wanted=$INPUT_DIFF_BASE
        read -r tip merged _ <<< "$(git cat-file -p HEAD | sed -n '/^$/q; s/^parent //p' | xargs)"
        if [ -n "$merged" ] && [ "$merged" = "$PULL_REQUEST_HEAD" ]; then
          case $wanted in
            "$PULL_REQUEST_BASE" | "$GITHUB_BASE_REF" | "origin/$GITHUB_BASE_REF") wanted=$tip ;;
          esac
        fi

        if ! base=$(commit_of "$wanted" || commit_of "origin/$wanted"); then
          # `--depth` would make a full clone shallow for all later steps.
          depth=--no-tags
          if is_shallow; then depth=--depth=1; fi
          if fetch "$depth" --end-of-options origin "${wanted#origin/}"; then
            base=$(commit_of FETCH_HEAD)
          fi
        fi

        # Compare with the commit at which the two parted, so that no one else's change counts.
        if [ -n "$base" ] && [ "$base" != "$tip" ]; then
          for more in --deepen=50 --deepen=1000 --unshallow; do
            if git merge-base "$base" HEAD > /dev/null || ! is_shallow; then break; fi
            fetch "$more" origin "$base" "$(commit_of HEAD)" || break
          done
          base=$(git merge-base "$base" HEAD) || base=
        fi

        arguments=(--markdown)
        if [ -n "$INPUT_FAIL_ON" ]; then arguments+=(--fail-on "$INPUT_FAIL_ON"); fi
        if [ -n "$INPUT_STARTUP_ALLOWANCE" ]; then
          arguments+=(--startup-allowance "$INPUT_STARTUP_ALLOWANCE")
        fi
        if [ -z "$base" ]; then
          echo "Found no commit that diff-base and this checkout have in common." >&2
        elif budget diff "${arguments[@]}" "$(git rev-parse --short "$base")" >> "$GITHUB_STEP_SUMMARY"; then
          exit 0
        fi
        if [ -n "$INPUT_FAIL_ON" ]; then
          echo "::error title=budgetlint::A budget changed as fail-on forbids, or could not be compared. See the job summary and this step's log."
          exit 1
        fi
        echo "::warning title=budgetlint::The summary of changed budgets is incomplete. This step's log says why."
    - name: Check budgets
      if: ${{ !cancelled() }}
      shell: bash
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        export PATH="$RUNNER_TEMP/budgetlint/bin:$RUNNER_TEMP/budgetlint/Scripts:$PATH"
        arguments=()
        if [ "$INPUT_STRICT" = true ]; then arguments+=(--strict); fi
        arguments+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"
        if [ -n "$INPUT_SARIF_FILE" ]; then
          # Exit code 1 means findings. After any other failure, leave no file to upload.
          report=$RUNNER_TEMP/budgetlint.sarif
          budgetlint --format sarif "${arguments[@]}" > "$report" || [ $? -eq 1 ]
          mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
          cp -- "$report" "$INPUT_SARIF_FILE"
        fi
        budgetlint --format github "${arguments[@]}"
