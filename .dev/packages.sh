# shellcheck shell=bash
# Distribution packages: which ones each job needs, and installing them without starting a service.

readonly POLICY_FILE=/usr/sbin/policy-rc.d
readonly SERVICE_UNITS=(postgresql.service rabbitmq-server.service epmd.socket epmd.service
    pgbouncer.service prometheus.service)

has_apt() {
    command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]
}

is_offered() {
    has_apt && [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# The major version that is installed, else the one that the distribution would install.
postgres_version() {
    local version
    version=$(find /usr/lib/postgresql -name initdb 2>/dev/null | cut -d/ -f5 | sort -n | tail -1) || true
    if [[ -z $version ]] && has_apt; then
        version=$(apt-cache depends postgresql 2>/dev/null | grep -om1 'postgresql-[0-9]\+' | cut -d- -f2) || true
    fi
    echo "${version:-VERSION}"
}

# Prints a java that is new enough for Kafka 4.
find_java() {
    local java
    for java in "$(command -v java)" /usr/lib/jvm/*/bin/java; do
        if [[ -x $java && $("$java" -version 2>&1) =~ version\ \"([0-9]+) ]] && ((BASH_REMATCH[1] >= 17)); then
            echo "$java"
            return
        fi
    done
    return 1
}

# `java` runs a source file only if the compiler is installed beside it.
java_packages() {
    local java
    command -v mvn >/dev/null || echo maven
    if ! java=$(find_java); then
        if is_offered openjdk-17-jdk-headless; then echo openjdk-17-jdk-headless; else echo default-jdk-headless; fi
    elif [[ ! -x $(readlink -f "$java")c && $("$java" -version 2>&1) =~ version\ \"([0-9]+) ]]; then
        echo "openjdk-${BASH_REMATCH[1]}-jdk-headless"
    fi
}

fuzz_packages() {
    echo clang
    # Older releases keep the sanitizers' runtime in a package that clang depends on.
    if ! compgen -G '/usr/lib/llvm-*/lib/clang/*/lib/linux/libclang_rt.fuzzer*' >/dev/null &&
        is_offered libclang-rt-dev; then
        echo libclang-rt-dev
    fi
}

packages_for() {
    local job
    for job; do
        case $job in
        build)
            echo build-essential cmake pkg-config librdkafka-dev librabbitmq-dev libpq-dev libcyaml-dev \
                libyaml-dev libcurl4-openssl-dev libevent-dev libxml2-dev libssl-dev libyajl-dev libpcre2-dev \
                libcsv-dev libxlsxwriter-dev zlib1g-dev tzdata
            ;;
        python) echo python3 python3-venv ca-certificates ;;
        postgres) echo "postgresql-$(postgres_version)" ;;
        rabbitmq) echo rabbitmq-server ;;
        java) java_packages ;;
        fuzz) fuzz_packages ;;
        test) echo libcmocka-dev libfaketime openssl pgbouncer "postgresql-$(postgres_version)-pgtap" ;;
        spreadsheet) if is_offered libreoffice-calc-nogui; then echo libreoffice-calc-nogui; else echo libreoffice-calc; fi ;;
        package) echo dpkg-dev file ;;
        root) echo debootstrap git ;;
        console)
            if is_offered chromium; then echo chromium fonts-dejavu-core; fi
            if is_offered promtool; then echo promtool; else echo prometheus; fi
            ;;
        firefox) if is_offered firefox-esr; then echo firefox-esr; fi ;;
        lint)
            echo libcmocka-dev clang-format clang-tidy shellcheck "postgresql-$(postgres_version)-plpgsql-check"
            command -v npm >/dev/null || echo npm
            ;;
        esac
    done | tr ' ' '\n' | sort -u
}

missing_packages() {
    local package
    for package in $(packages_for "$@"); do
        is_installed "$package" || echo "$package"
    done
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

enabled_units() {
    local unit
    command -v systemctl >/dev/null || return 0
    for unit in "${SERVICE_UNITS[@]}"; do
        if systemctl is-enabled --quiet "$unit" 2>/dev/null; then echo "$unit"; fi
    done
}

# Debian starts a server when it is installed, and at every boot. The tests start their own, so prevent
# both, for the servers installed here and no others.
install_without_services() (
    local enabled_before unit status=0
    enabled_before=$(enabled_units)
    if [[ ! -e $POLICY_FILE ]]; then
        trap 'as_root rm -f "$POLICY_FILE"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$POLICY_FILE" >/dev/null || exit
        as_root chmod 755 "$POLICY_FILE" || exit
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" || status=$?
    for unit in $(enabled_units); do
        if ! grep -qxF "$unit" <<<"$enabled_before"; then
            as_root systemctl disable --quiet "$unit"
            if [[ -d /run/systemd/system ]]; then as_root systemctl stop "$unit"; fi
        fi
    done
    exit "$status"
)

# need_packages JOB...
need_packages() {
    local missing
    if ! has_apt; then
        say "This is not Debian or Ubuntu, so nothing is installed. You need your system's equivalents of:"
        packages_for "$@" | xargs | fold -sw 100 >&2
        export SIDING_POSTGRES_BIN=${SIDING_POSTGRES_BIN:-$(pg_config --bindir 2>/dev/null)}
        return
    fi
    if [[ -n $(missing_packages "$@") ]]; then
        ((EUID == 0)) || command -v sudo >/dev/null ||
            die "sudo is missing; install these as root, then try again: $(missing_packages "$@" | xargs)"
        # Some names depend on the lists, which a fresh machine does not have.
        say "Packages are missing; refreshing apt's lists"
        as_root apt-get update -qq || say "That failed; going on with the old lists"
        mapfile -t missing < <(missing_packages "$@")
        say "Installing with apt, leaving no service running: ${missing[*]}"
        quietly install_without_services "${missing[@]}"
    fi
    export SIDING_POSTGRES_BIN=${SIDING_POSTGRES_BIN:-/usr/lib/postgresql/$(postgres_version)/bin}
}
