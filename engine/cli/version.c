#include "cli/version.h"

#include "connectors/registry.h"
#include "store/scripts.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <curl/curl.h>
#include <cyaml/cyaml.h>
#include <event2/event.h>
#include <libpq-fe.h>
#include <libxml/parser.h>
#include <openssl/crypto.h>
#include <pcre2.h>
#include <stdio.h>
#include <stdlib.h>
#include <xlsxwriter.h>
#include <yajl/yajl_version.h>
#include <yaml.h>

static void print_decimal(const char *name, long version)
{
    printf("%s %ld.%ld.%ld\n", name, version / 10000, version / 100 % 100, version % 100);
}

void print_version(void)
{
    char pcre2[64] = "";
    pcre2_config(PCRE2_CONFIG_VERSION, pcre2);
    printf("siding %s\nschema %zu\n", SIDING_VERSION, MIGRATIONS.count);
    connectors_print_versions();
    printf("libpq %d.%d\n", PQlibVersion() / 10000, PQlibVersion() % 10000);
    printf("libcyaml %s\nlibyaml %s\n", cyaml_version_str, yaml_get_version_string());
    printf("libcurl %s\nlibevent %s\n", curl_version_info(CURLVERSION_NOW)->version, event_get_version());
    printf("openssl %s\npcre2 %s\n", OpenSSL_version(OPENSSL_VERSION_STRING), pcre2);
    print_decimal("libxml2", strtol(xmlParserVersion, NULL, 10));
    print_decimal("yajl", yajl_version());
    printf("libxlsxwriter %s\n", lxw_version());
}
