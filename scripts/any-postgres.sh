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

# Neither installer needs root or starts a service.
need_any_postgres() {
    find_postgres && return
    if conda_installer >/dev/null; then
        need postgres
    elif has apt-get; then
        unpack_from_debian postgresql
        wrap_unpacked initdb
        wrap_unpacked postgres
    fi
    find_postgres || fail "the demo needs a PostgreSQL server, which need not be running. Install your \
system's package (postgresql or postgresql-server), and put its initdb and postgres on the PATH"
}
