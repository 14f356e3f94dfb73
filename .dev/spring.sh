# shellcheck shell=bash
# Our Java programs' libraries. tests/system/spring writes the dead letters that `siding import` is tested on, and
# tests/bench/peers are the benchmark's other consumers.

SPRING_JARS=$CACHE/spring-$(digest .dev/spring-pom.xml)
PEERS_DIGEST=$(digest .dev/peers-pom.xml)

# `java` runs a source file only if the compiler is installed beside it.
spring_packages() {
    local java
    command -v mvn >/dev/null || echo maven
    if ! java=$(find_java); then
        if is_offered openjdk-17-jdk-headless; then echo openjdk-17-jdk-headless; else echo default-jdk-headless; fi
    elif [[ ! -x $(readlink -f "$java")c && $("$java" -version 2>&1) =~ version\ \"([0-9]+) ]]; then
        echo "openjdk-${BASH_REMATCH[1]}-jdk-headless"
    fi
}

fetch_spring() {
    say "Fetching Spring Kafka with Maven into $1"
    fetch_jars .dev/spring-pom.xml "$1"
}

need_spring() {
    fill_once "$SPRING_JARS" fetch_spring
    export SIDING_SPRING_JARS=$SPRING_JARS
}

fetch_peers() {
    say "Fetching the benchmark's peers with Maven into $1"
    fetch_jars .dev/peers-pom.xml "$1"
}

need_peers() {
    export SIDING_PEER_JARS=$CACHE/peers-$PEERS_DIGEST
    fill_once "$SIDING_PEER_JARS" fetch_peers
}
