# Shared by soulgit's hooks. `soulgit hooks install` copies it and fills in the interpreter.

# Run the hook that was here before, if any. Its refusal stands.
chain() {
    earlier="$hooks/$1.before-soulgit"
    chained="$PWD $1"
    shift
    # It may be a hook manager that calls a copy of this hook in turn, which must not call it again.
    [ ! -x "$earlier" ] || [ "$SOULGIT_CHAINED" = "$chained" ] || SOULGIT_CHAINED=$chained "$earlier" "$@"
}

# True unless `git diff` with these arguments shows a soul, a genesis, soulgit.toml or a file that a pattern may match.
no_soul_in() {
    [ -f soulgit.toml ] || return 0
    # What follows the word `policy`, in any case.
    policy=
    while IFS= read -r line || [ -n "$line" ]; do
        case $policy$line in *[Pp][Oo][Ll][Ii][Cc][Yy]*) policy="$policy $line" ;; esac
    done <soulgit.toml
    changed=$(git -c core.quotePath=false diff --name-only --no-renames "$@" -- 2>/dev/null) || return 1
    while IFS= read -r path; do
        ! may_be_guarded "${path#personalities/*/}" || return 1
    done <<EOF
$changed
EOF
    # A pattern could match any file if its first name has a wildcard, or if it is written with escapes or over lines.
    [ -z "$policy" ] || ! grep -Eq "[\"'][^\"'/]*[*?]|\\\\|\"\"\"|'''" soulgit.toml
}

# Any other pattern spells out the first name of each path that it matches. Git quotes a path with odd characters.
may_be_guarded() {
    case $1 in
    "") return 1 ;;
    SOUL.md | GENESIS.md | soulgit.toml | \"*) return 0 ;;
    esac
    case $policy in *"${1%%/*}"*) return 0 ;; esac
    return 1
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
