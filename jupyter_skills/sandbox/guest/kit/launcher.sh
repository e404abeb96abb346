#!/bin/sh
# Stands in for the programs that a skill's commands start, under each of their names.
# The skill's packages are installed before a command begins, so these only have to use them.

name=${0##*/}
kit=$JUPYTER_SKILLS_KIT
skills=${kit%/*}/skills

real() { # the program that this one stands in for
    old=$IFS IFS=:
    for folder in $PATH; do
        if [ "$folder" != "$kit/bin" ] && [ -x "$folder/$name" ]; then
            IFS=$old
            exec "$folder/$name" "$@"
        fi
    done
    IFS=$old
}

missing() {
    echo "$name: command not found" >&2
    exit 127
}

installed() {
    echo "These packages are installed already." >&2
    exit 0
}

python() {
    # A command may set PYTHONPATH, and so drop the folder that adds the skill's packages.
    case :$PYTHONPATH: in
        *":$kit/site:"*) ;;
        *) export PYTHONPATH="$kit/site${PYTHONPATH:+:$PYTHONPATH}" ;;
    esac
    case "$JUPYTER_SKILLS_NETWORK:$1 $2 $3" in
        *:"-m venv "?* | *:"-m virtualenv "?*) shift 2 && venv "$@" ;;
        :"-m pip install") (shift 3 && has_all "$@") && installed ;;
    esac
    # A script that is named through a link in the work folder must know its real place.
    case $1 in [!/-]*.py)
        script=$(readlink -f "$1" 2>/dev/null)
        case $script in "$skills"/*) shift && set -- "$script" "$@" ;; esac
    esac
    exec "$JUPYTER_SKILLS_PYTHON" "$@"
}

venv() {
    exec "$JUPYTER_SKILLS_PYTHON" "$kit/guest/kit/virtual_environment.py" "$@"
}

has_all() { # whether `pip install` has nothing to do
    "$JUPYTER_SKILLS_PYTHON" "$kit/guest/kit/requested.py" "$@"
}

request() { # the first Python to start checks that it has what these options ask for
    JUPYTER_SKILLS_UV_RUN="$JUPYTER_SKILLS_UV_RUN$1
"
}

uv_run() {
    export JUPYTER_SKILLS_UV_RUN=
    while :; do
        case $1 in
            --) shift && break ;;
            -m | --module) shift && python -m "$@" ;;
            -s | --script) is_script=1 && shift ;;
            --directory) cd "$2" && shift 2 || exit ;;
            --directory=*) cd "${1#*=}" && shift || exit ;;
            --with=* | --with-*=* | --python=*) request "$1" && shift ;;
            -w | --with | --with-* | -p | --python) request "$1=$2" && shift 2 ;;
            --project | --package | --extra | --group | --only-group | --no-group | \
                --env-file | --index | --default-index | --index-url | --extra-index-url | -i | -f | \
                --find-links | --config-file | --cache-dir | --exclude-newer | --color) shift 2 ;;
            -?*) shift ;;
            *) break ;;
        esac
    done
    case $is_script:$1 in 1:* | :*.py | :-) python "$@" ;; esac
    exec "$@"
}

case $name in
    python | python3) python "$@" ;;
    uv)
        while :; do case $1 in -q | --quiet | --offline | --no-config) shift ;; *) break ;; esac; done
        case "$JUPYTER_SKILLS_NETWORK,$JUPYTER_SKILLS_WITH: $* " in
            1,:*" --with"* | 1,:*" -w "*) real "$@" ;;
        esac
        case "$JUPYTER_SKILLS_NETWORK:$1 $2" in
            *:"run "*) shift && uv_run "$@" ;;
            *:"venv "*) shift && venv "$@" ;;
            *:"sync "*) [ -e .venv ] || (venv 2>/dev/null); installed ;;
            :"pip install") shift 2 && python -m pip install "$@" ;;
            :"add "*) shift && python -m pip install "$@" ;;
        esac ;;
    pip | pip3)
        case $JUPYTER_SKILLS_NETWORK:$1 in :install) python -m pip "$@" ;; esac ;;
    npm)
        case "$JUPYTER_SKILLS_NODE:$*" in 1:install | 1:i | 1:ci) installed ;; esac ;;
    npx)
        case $1 in -y | --yes | --no-install) option=$1 && shift ;; esac
        command -v "$1" >/dev/null && exec "$@"
        set -- ${option:+"$option"} "$@" ;;
    tsx | ts-node | bun)
        [ "$name" = bun ] && real "$@"
        case $1 in run | --esm | -T | --transpile-only) shift ;; esac
        exec node "$@" ;;
    chmod)
        # The copy of a skill is read-only, and its scripts can be run as they are.
        case $#:$1 in [01]:*) ;; *:+x | *:[ua]+x | *:755)
            mode=$1 && shift
            for file; do
                shift
                case $(readlink -f "$file") in "$skills"/*) [ -x "$file" ] && continue ;; esac
                set -- "$@" "$file"
            done
            [ $# = 0 ] && exit 0
            set -- "$mode" "$@"
        esac ;;
esac
real "$@"
missing
