#!/usr/bin/env bash
# Checks format and style. It reads the compile commands that `make test` leaves. usage: lint.sh BUILD_FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."
build=${1:-build}
[ -f "$build/compile_commands.json" ] || { echo "Run make test first: clang-tidy needs its compile commands." >&2; exit 1; }

# The acceptance programs are inputs, written as users write, mistakes included.
sources() { git ls-files --cached --others --exclude-standard -- "$@" ':!test_apps/bugs' ':!test_apps/correct'; }

sources '*.cpp' '*.h' '*.cu' '*.c' | xargs clang-format --dry-run --Werror
sources '*.py' | xargs flake8
sources '*.py' ':!tests' | xargs mypy --cache-dir "$build/mypy"
sources 'tests/*.py' | xargs mypy --cache-dir "$build/mypy-tests" --allow-untyped-defs --allow-incomplete-defs --ignore-missing-imports
sources '*.cpp' | xargs -P "$(nproc)" -n 4 clang-tidy --quiet -p "$build" 2> >(grep -v 'warnings\? generated' >&2)
echo "lint: clean"
