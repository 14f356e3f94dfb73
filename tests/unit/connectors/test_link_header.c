#include "unit.h"

#include "connectors/pull/link_header.h"

#include <stdlib.h>

static const char PAGE[] = "https://user:secret@crm.example.com/api/orders?page=1";

TEST(link_on_the_same_server_gives_its_path_and_query)
{
    static const char *const cases[][2] = {
        {"?page=2", "/api/orders?page=2"},
        {"Orders?$skiptoken='a%26b'", "/api/Orders?$skiptoken='a%26b'"},
        {"https://CRM.example.com:443/v2?$filter=City eq 'Łódź'#top",
         "/v2?$filter=City%20eq%20'%C5%81%C3%B3d%C5%BA'"},
        {"https://other:login@crm.example.com", "/"},
        {"/a\r\nb\n", "/a%0D%0Ab"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *next = NULL;
        struct error error;
        assert_true(link_resolve(PAGE, cases[i][0], &next, &error));
        assert_string_equal(next, cases[i][1]);
        free(next);
    }
}

TEST(link_to_another_server_is_refused)
{
    static const char *const links[] = {
        "https://example.net/orders",           "//example.net/orders",
        "http://crm.example.com/orders",        "https://crm.example.com:8443/",
        "https://crm.example.com@example.net/", "https://crm.example.com.example.net/"};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        char *next = NULL;
        struct error error;
        assert_false(link_resolve(PAGE, links[i], &next, &error));
        assert_null(next);
    }
}
