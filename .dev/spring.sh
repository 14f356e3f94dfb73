# shellcheck shell=bash
# Spring Kafka, with which tests/system/spring writes the dead letters that `siding import` is tested on.

SPRING_JARS=$CACHE/spring-$(digest .dev/spring-pom.xml)

# `java` runs a source file only if the compiler is installed beside it.
spring_packages() {
    local java
    [[ -e $SPRING_JARS/.complete ]] || command -v mvn >/dev/null || echo maven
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
