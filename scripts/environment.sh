# Sourced by the other scripts, once they have set $root to the checkout.

python="$root/.envs/app/bin/python"
unset PYTHONDONTWRITEBYTECODE  # or each process would compile the sources again

# Print the first Python on the PATH that the project supports.
supported_python() {
    local candidate
    for candidate in ${STREAM_RTM_PYTHON:+"$STREAM_RTM_PYTHON"} python3 python3.13 python3.12 python3.11 python; do
        if "$candidate" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null; then
            echo "$candidate"
            return
        fi
        [[ -z ${STREAM_RTM_PYTHON:-} ]] || break
    done
    echo "stream-rtm needs Python 3.11, 3.12 or 3.13, and ${STREAM_RTM_PYTHON:-what is on the PATH} is none of them." \
        "Install one, or set STREAM_RTM_PYTHON to its path." >&2
    return 1
}

# What an environment is built from. Its stamp is a copy of this.
recipe() {
    echo "$root ${STREAM_RTM_PYTHON:-}"
    cat "$root/pyproject.toml" "$root/requirements.lock"
}

# need run|all|dev|lock: install that set of packages, unless it is there and up to date.
need() {
    local folder="$root/.envs/app" wanted base
    [[ $1 != lock ]] || folder="$root/.envs/lock"
    wanted=$(recipe)
    if [[ -x $folder/bin/python && -f $folder/$1.stamp && $(<"$folder/$1.stamp") == "$wanted" ]]; then
        return
    fi
    base=$(supported_python)
    "$base" "$root/scripts/install.py" "$1" "$folder" <<<"$wanted" >&2
}
