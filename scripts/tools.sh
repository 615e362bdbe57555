# shellcheck shell=bash
# Sourced by the other scripts: installs missing programs and puts them on the PATH.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
tools=$root/.tools/main
PATH=$tools/bin:$PATH:/usr/sbin:/sbin

# Program, and the conda-forge package that has it.
conda_package() {
    case $1 in
        actionlint) echo actionlint=1.7.12 ;;
        argocd) echo argocd-cli=3.4.3 ;;
        cargo-deny) echo cargo-deny=0.19.0 ;;
        etcd) echo etcd=3.4.16 ;;
        helm) echo kubernetes-helm=4.2.0 ;;
        kube-apiserver) echo kubernetes-server=1.34.3 ;;
        kubectl) echo kubernetes-client=1.34.3 ;;
        kustomize) echo kustomize=5.8.1 ;;
        mysqld) echo mysql-server=9.6.0 ;;
        nginx) echo nginx=1.31.1 ;;
        openssl) echo openssl=3.6.5 ;;
        postgres) echo postgresql=18.6 ;;
        redis-server) echo redis-server=8.8.0 ;;
        shellcheck) echo shellcheck=0.11.0 ;;
    esac
}

# Program, and the Debian package that has it. The Debian release pins the version.
debian_package() {
    case $1 in
        dnsmasq) echo dnsmasq-base ;;
        ip) echo iproute2 ;;
        mariadb) echo mariadb-client-core ;;
        mariadbd) echo mariadb-server-core ;;
        promtool) echo prometheus ;;
        *) echo "$1" ;;
    esac
}

missing_installer() {
    echo "error: $1" >&2
    exit 1
}

install_from_conda() {
    local installer verb=create
    installer=$(command -v micromamba || command -v mamba || command -v conda) ||
        missing_installer "install micromamba (https://mamba.readthedocs.io), which fetches: $*"
    [ -d "$tools/conda-meta" ] && verb=install
    echo "Installing into .tools: $*" >&2
    "$installer" "$verb" --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "$@" >&2
}

install_from_debian() {
    local as_root=(env DEBIAN_FRONTEND=noninteractive)
    command -v apt-get >/dev/null || missing_installer "there is no apt-get; install these yourself: $*"
    if [ "$(id -u)" -ne 0 ]; then
        command -v sudo >/dev/null || missing_installer "there is no sudo; as root, run: apt-get install $*"
        as_root=(sudo "${as_root[@]}")
    fi
    echo "Installing with apt-get: $*" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "$@" >&2
}

# Its package would start a service, so only its libraries are installed.
unpack_pgpool() {
    local folder=$root/.tools/pgpool
    install_from_debian libpgpool2 libpq5 libmemcached11
    mkdir -p "$folder" "$tools/bin"
    (cd "$folder" && apt-get download -qq pgpool2 && dpkg-deb --extract pgpool2_*.deb . && rm pgpool2_*.deb)
    ln -sf ../../pgpool/usr/sbin/pgpool "$tools/bin/pgpool"
}

# need PROGRAM...
need() {
    local program package conda=() debian=()
    for program; do
        package=$(conda_package "$program")
        if [ -n "$package" ]; then
            [ -x "$tools/bin/$program" ] || conda+=("$package")
        elif [ "$program" = galera ]; then
            [ -e /usr/lib/galera/libgalera_smm.so ] || debian+=(galera-4)
        elif [ "$program" != pgpool ]; then
            type -P "$program" >/dev/null || debian+=("$(debian_package "$program")")
        fi
    done
    [ ${#conda[@]} -eq 0 ] || install_from_conda "${conda[@]}"
    [ ${#debian[@]} -eq 0 ] || install_from_debian "${debian[@]}"
    [[ " $* " != *" pgpool "* ]] || [ -x "$tools/bin/pgpool" ] || unpack_pgpool
}
