# shellcheck shell=bash
# Sourced after tools.sh. The demo takes any version of PostgreSQL, from any installer.

# Sets postgres_bin to the folder of the first server that it finds. Most installers leave theirs off the PATH.
find_postgres() {
    local folder
    for folder in "$(dirname "$(type -P initdb || echo /none/initdb)")" \
        /usr/lib/postgresql/*/bin /usr/pgsql-*/bin /usr/libexec/postgresql* \
        {"${HOMEBREW_PREFIX:-/opt/homebrew}",/usr/local,/home/linuxbrew/.linuxbrew}/opt/postgresql*/bin \
        /Applications/Postgres.app/Contents/Versions/latest/bin; do
        # A package of clients may have initdb too.
        if [ -x "$folder/initdb" ] && [ -x "$folder/postgres" ]; then
            export postgres_bin=$folder
            return
        fi
    done
    return 1
}

# as_root COMMAND...: asks first, unless ASSUME_YES=1.
as_root() {
    local answer
    if [ "$(id -u)" -ne 0 ]; then
        has sudo || fail "there is no sudo; as root, run: $*"
        set -- sudo "$@"
    fi
    if [ "${ASSUME_YES:-}" != 1 ]; then
        [ -t 0 ] || fail "there is no terminal to ask at; set ASSUME_YES=1, or first run: $*"
        read -rp "Run \`$*\`? [y/N] " answer || true
        [[ $answer == [Yy]* ]] || fail "the demo needs PostgreSQL"
    fi
    "$@" >&2
}

# None of these installers starts a service, and the first three need no root.
need_any_postgres() {
    find_postgres && return
    if conda_installer >/dev/null; then
        need postgres
    elif has apt-get; then
        unpack_from_debian postgresql
        wrap_unpacked initdb
        wrap_unpacked postgres
    elif has brew; then
        echo "Installing with Homebrew: postgresql@18" >&2
        brew install postgresql@18 >&2
        HOMEBREW_PREFIX=$(brew --prefix)
    elif has dnf; then
        as_root dnf install --assumeyes postgresql-server
    elif has pacman; then
        as_root pacman --sync --noconfirm postgresql
    elif has apk; then
        as_root apk add postgresql
    fi
    find_postgres || fail "install a PostgreSQL server, and put its initdb and postgres on the PATH"
}
