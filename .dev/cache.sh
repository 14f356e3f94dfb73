# shellcheck shell=bash
# What the distribution does not package, kept outside the checkout. A folder's name holds a digest of
# what describes it, so a changed pin makes a new one.

digest() {
    sha256sum "$@" | sha256sum | cut -c1-12
}

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/siding
readonly RABBITMQ4_VERSION=4.2.5
readonly RDKAFKA_VERSION=2.14.1
readonly POSTGRES_VERSION=18
readonly OLDEST_POSTGRES_VERSION=14
# The one in requirements.txt opens each page with emulation.setMediaFeaturesOverride, which Firefox lacks.
readonly FIREFOX_PLAYWRIGHT=(playwright==1.62.0 pyee==13.0.1)

# fill_once FOLDER FUNCTION [ARGUMENT...]: calls FUNCTION FOLDER [ARGUMENT...] to fill it, unless it once did so to the end.
fill_once() {
    mkdir -p "$(dirname "$1")"
    {
        flock 9
        if [[ ! -e $1/.complete ]]; then
            rm -rf "$1"
            "$2" "$1" "${@:3}"
            touch "$1/.complete"
        fi
    } 9>"$1.lock"
}

create_virtualenv() {
    say "Installing the Python packages of .dev/requirements.txt in $1"
    /usr/bin/python3 -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check --requirement .dev/requirements.txt
}

need_virtualenv() {
    VIRTUALENV=$CACHE/python-$(digest .dev/requirements.txt "$(readlink -f /usr/bin/python3)")
    fill_once "$VIRTUALENV" create_virtualenv
}

fetch_script_checkers() {
    say "Installing the packages of .dev/package.json in $1"
    mkdir "$1"
    cp .dev/package.json "$1"
    quietly npm install --prefix "$1" --ignore-scripts --no-audit --no-fund
}

need_script_checkers() {
    SCRIPT_CHECKERS=$CACHE/node-$(digest .dev/package.json)
    fill_once "$SCRIPT_CHECKERS" fetch_script_checkers
}

# Ubuntu has Chromium only as a snap, so there the tests use Playwright's build of it.
need_chromium() {
    if SIDING_CHROMIUM=$(command -v chromium); then
        export SIDING_CHROMIUM
    else
        quietly "$VIRTUALENV/bin/playwright" install --with-deps --only-shell chromium
    fi
}

fetch_firefox_playwright() {
    say "Installing ${FIREFOX_PLAYWRIGHT[*]} in $1"
    "$VIRTUALENV/bin/pip" install --quiet --disable-pip-version-check --no-deps --target "$1" "${FIREFOX_PLAYWRIGHT[@]}"
}

# Has the browser tests run in Firefox from now on.
use_firefox() {
    local folder=$CACHE/${FIREFOX_PLAYWRIGHT[0]/==/-}
    need_packages firefox
    SIDING_FIREFOX=$(command -v firefox-esr) || die "firefox-esr is not installed, and apt does not offer it"
    fill_once "$folder" fetch_firefox_playwright
    export SIDING_FIREFOX PYTHONPATH=$folder
}

# pom_of SET: prints a Maven project that only depends on a set of .dev/jars.txt.
pom_of() {
    local dependency='<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>'
    echo "<project><modelVersion>4.0.0</modelVersion><groupId>siding</groupId><artifactId>$1</artifactId>"
    echo '<version>1</version><packaging>pom</packaging><dependencies>'
    sed -n "s/^$1 //p" .dev/jars.txt | xargs printf "$dependency"
    echo '</dependencies></project>'
}

fetch_jars() {
    say "Fetching the $2 libraries of .dev/jars.txt with Maven into $1"
    pom_of "$2" >"$1.pom"
    quietly mvn --batch-mode --quiet --file "$1.pom" \
        org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies \
        -DincludeScope=runtime -DoutputDirectory="$1"
}

# need_jars SET...: exports SIDING_JAVA, and each set's folder as in SIDING_KAFKA_JARS.
need_jars() {
    local name folder
    SIDING_JAVA=$(find_java) || die "Kafka needs Java 17 or later"
    for name; do
        folder=$CACHE/$name-$(pom_of "$name" | digest -)
        fill_once "$folder" fetch_jars "$name"
        export SIDING_JAVA "SIDING_${name^^}_JARS=$folder"
    done
}

# need_conda PACKAGE VERSION [FOLDER]: prints the prefix that it is installed in.
need_conda() {
    local prefix=${3:-$CACHE}/$1-$2
    fill_once "$prefix" fetch_conda "$1=$2" >&2
    echo "$prefix"
}

# need_conda_postgres VERSION. Under root the server runs as another user, who cannot enter root's home.
need_conda_postgres() {
    need_conda postgresql "$1" "$( ((EUID == 0)) && echo /var/cache/siding)"
}

fetch_conda() {
    say "Installing $2 from conda-forge in $1"
    micromamba create --yes --quiet --root-prefix "$CACHE/micromamba" --prefix "$1" \
        --override-channels --channel conda-forge "$2"
}

# What is newer than the distribution's. The tests that need it are skipped without it.
want_current_versions() {
    if ! command -v micromamba >/dev/null; then
        say "micromamba is not installed, so the tests on RabbitMQ 4 and a current librdkafka and PostgreSQL are skipped"
        return
    fi
    SIDING_RABBITMQ4_PREFIX=$(need_conda rabbitmq-server "$RABBITMQ4_VERSION")
    RDKAFKA_PREFIX=$(need_conda librdkafka "$RDKAFKA_VERSION")
    POSTGRES_PREFIX=$(need_conda_postgres "$POSTGRES_VERSION")
    build current siding
    SIDING_CURRENT_BINARY=$(tree current)/siding
    export SIDING_RABBITMQ4_PREFIX SIDING_CURRENT_BINARY
}
