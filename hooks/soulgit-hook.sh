# Shared by soulgit's hooks. `soulgit hooks install` copies it and fills in the interpreter.

# Run the hook that was here before, if any. Its refusal stands.
chain() {
    earlier="$hooks/$1.before-soulgit"
    chained="$PWD $1"
    shift
    # It may be a hook manager that calls a copy of this hook in turn, which must not call it again.
    [ ! -x "$earlier" ] || [ "$SOULGIT_CHAINED" = "$chained" ] || SOULGIT_CHAINED=$chained "$earlier" "$@"
}

# True unless `git diff` with these arguments shows a soul, a genesis or the policy. With patterns, any file may count.
no_soul_in() {
    [ -f soulgit.toml ] || return 0
    ! grep -qi policy soulgit.toml || return 1
    git diff --quiet --no-ext-diff "$@" -- \
        SOUL.md GENESIS.md soulgit.toml 'personalities/*/SOUL.md' 'personalities/*/GENESIS.md' 2>/dev/null
}

run_soulgit() {
    python=@PYTHON@
    # -P keeps a folder named soulgit in the repository from being imported.
    [ -x "$python" ] && exec "$python" -P -m soulgit hook "$@"
    command -v soulgit >/dev/null 2>&1 && exec soulgit hook "$@"
    echo "error: soulgit was not found, so its $1 hook cannot run" >&2
    echo "hint: install it and run \`soulgit hooks install\`, or delete $hooks/$1" >&2
    exit 1
}
