name: reason-tree check
description: Run a pull request's tests with and without it, and fail unless it is verified.
inputs:
  base:
    description: The branch or commit to compare with. Its history must have been fetched.
    default: origin/${{ github.base_ref || github.event.repository.default_branch }}
  project:
    description: The project's folder.
    default: .
  arguments:
    description: More options for `reason-tree check repair`, one a line, with no shell quoting.
    default: ""
runs:
  using: composite
  steps:
    - name: Install bubblewrap and reason-tree
      shell: bash
      run: |
        command -v bwrap || { sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap; }
        # AppArmor denies bubblewrap its user namespace. Only a throwaway machine is changed.
        if [ "$RUNNER_ENVIRONMENT" = github-hosted ]; then
          sudo sysctl -e kernel.apparmor_restrict_unprivileged_userns=0
        fi
        /usr/bin/python3 -I -m venv "$RUNNER_TEMP/reason-tree"
        "$RUNNER_TEMP/reason-tree/bin/pip" install -q "$GITHUB_ACTION_PATH/../.."
    - name: Check the patch
      shell: bash
      env:
        BASE: ${{ inputs.base }}
        PROJECT: ${{ inputs.project }}
        ARGUMENTS: ${{ inputs.arguments }}
      run: |
        words=()
        while IFS= read -r word; do
          [[ ! $word =~ ^(--[a-z-]+)\ +(.+) ]] || word="${BASH_REMATCH[1]}=${BASH_REMATCH[2]}"
          [ -z "$word" ] || words+=("$word")
        done <<<"$ARGUMENTS"
        folder=$(mktemp -d) status=0
        # The output quotes the project's text, which must not be taken for workflow commands.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
        echo "::stop-commands::$resume"
        "$RUNNER_TEMP/reason-tree/bin/reason-tree" check repair "$PROJECT" --base "$BASE" \
          --require-sandbox --markdown "$folder/review.md" "${words[@]}" 2>&1 || status=$?
        echo "::$resume::"
        [ ! -f "$folder/review.md" ] || cat "$folder/review.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
