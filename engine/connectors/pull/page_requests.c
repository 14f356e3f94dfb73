/* Makes the URL of each page, and asks for it. */
#include "connectors/pull/link_header.h"
#include "connectors/pull/page_pull.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

long long page_pull_offset(const struct page_pull *pull)
{
    return pull->cursor == NULL ? 0 : strtoll(pull->cursor, NULL, 10);
}

bool page_pull_is_numbered(const struct page_pull *pull)
{
    return pull->settings->paging == PAGING_PAGE || pull->settings->paging == PAGING_OFFSET;
}

static bool starts_with_escape(const char *text)
{
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

static void append_cursor(struct buffer *url, const char *cursor, enum cursor_form form)
{
    for (const char *at = cursor; at != NULL && *at != '\0'; at++) {
        if (form == CURSOR_FORM_ENCODED && (starts_with_escape(at) || *at == '+'))
            buffer_append(url, at, 1);
        else
            text_append_percent_encoded(url, (struct bytes){(const uint8_t *)at, 1});
    }
}

bool page_pull_check_cursor(const char *cursor, enum cursor_form form, struct error *error)
{
    for (const char *at = cursor; form == CURSOR_FORM_AUTO && at != NULL && *at != '\0'; at++) {
        if (starts_with_escape(at))
            return error_set(error, "its cursor seems to be percent-encoded already; set cursor_form to "
                                    "encoded if it is, and otherwise to plain");
    }
    return true;
}

bool page_pull_find_next(const struct page_pull *pull, const struct page_content *content, const char *url,
                         char **next, struct error *error)
{
    if (pull->settings->paging == PAGING_LINK)
        return content->link == NULL || link_resolve(url, content->link, next, error);
    *next = pull->settings->paging == PAGING_OFFSET
                ? string_format("%lld", page_pull_offset(pull) + content->record_count)
                : string_copy(content->cursor);
    return true;
}

char *page_pull_url(const struct page_pull *pull, int64_t ahead)
{
    const struct pull_settings *settings = pull->settings;
    const char *url = settings->url;
    const char *cursor = ahead < 0 ? pull->last_cursor : pull->cursor;
    if (settings->paging == PAGING_LINK) {
        const char *authority = strstr(url, "://") + 3;
        return cursor == NULL
                   ? string_copy(url)
                   : string_format("%.*s%s", (int)(authority + strcspn(authority, "/?#") - url), url, cursor);
    }
    const char *at = strstr(url, settings->placeholder);
    struct buffer out = {0};
    buffer_append(&out, url, (size_t)(at - url));
    if (settings->paging == PAGING_PAGE)
        buffer_append_format(&out, "%" PRId64, settings->first_page + pull->number + ahead);
    else if (settings->paging == PAGING_OFFSET)
        buffer_append_format(&out, "%lld", page_pull_offset(pull) + ahead * pull->record_count);
    else
        append_cursor(&out, cursor, settings->cursor_form);
    buffer_append_string(&out, at + strlen(settings->placeholder));
    return (char *)out.data;
}

char *page_pull_url_at(const struct page_pull *pull, char *cursor)
{
    return page_pull_url(&(struct page_pull){.settings = pull->settings, .cursor = cursor}, 0);
}

bool page_pull_fetch(struct page_pull *pull, const char *url, const struct page **page, struct error *error)
{
    bool can_guess = pull->settings->paging == PAGING_PAGE || pull->record_count > 0;
    for (int64_t ahead = 0; can_guess && ahead < pull->fetcher.width; ahead++) {
        char *later = page_pull_url(pull, ahead);
        fetcher_start(&pull->fetcher, pull->number + ahead, later);
        free(later);
    }
    return fetcher_get(&pull->fetcher, pull->number, url, page, error);
}
