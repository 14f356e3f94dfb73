#include "connectors/files/source/file_names.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

/* What programs call a file until it is whole, and what they keep beside it meanwhile. rsync, ProFTPD,
 * Pure-FTPd, AzCopy and Syncthing use hidden names. */
static const char *const UNFINISHED[] = {
    "*.tmp",
    "*.temp",
    "*.part",
    "*.partial",
    "*.incomplete", /* many, among them rclone */
    "*.uploading",
    "*.downloading",
    "*.inprogress",
    "*.in-progress",
    "*.in_progress",
    "*.filepart", /* WinSCP */
    "*.crdownload",
    "*.crswap",
    "*.download",
    "*.opdownload", /* browsers */
    "*._COPYING_",  /* Hadoop */
    "*.writing",    /* Spring Integration */
    "*.camelLock",  /* Apache Camel */
    "*.gstmp",      /* gsutil and gcloud */
    "*.aspera-ckpt",
    "*.aria2",
    "*.lftp-pget-status",
    "*.!sync",
    "*.!qb",
    "*.!ut",
    "~$*",
    "*~",
    "*.swp",
    "#*#", /* editors */
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

bool file_name_is_wanted(const struct files_source_settings *settings, const char *name)
{
    if (name[0] == '.' || !matches(settings->pattern, name))
        return false;
    for (size_t i = 0; i < settings->ignore.count; i++) {
        if (matches(settings->ignore.items[i], name))
            return false;
    }
    /* A pattern that spells out such a name asks for those files. */
    for (size_t i = 0; i < COUNT_OF(UNFINISHED); i++) {
        if (matches(UNFINISHED[i], name) && !matches(UNFINISHED[i], settings->pattern))
            return false;
    }
    return true;
}

/* Moves both behind their numbers, which may have any length. */
static int compare_numbers(const char **left, const char **right)
{
    *left += strspn(*left, "0");
    *right += strspn(*right, "0");
    size_t left_size = strspn(*left, "0123456789");
    size_t right_size = strspn(*right, "0123456789");
    int order = left_size == right_size ? memcmp(*left, *right, left_size) : (int)left_size - (int)right_size;
    *left += left_size;
    *right += right_size;
    return order;
}

/* A point comes first, so that orders.csv goes before orders-2.csv and orders (2).csv. */
static int rank_of(char letter)
{
    return letter == '.' ? 1 : 2 * tolower((unsigned char)letter);
}

int file_names_compare(const char *left, const char *right)
{
    int order = 0;
    for (const char *one = left, *other = right; order == 0 && (*one != '\0' || *other != '\0');) {
        if (isdigit((unsigned char)*one) && isdigit((unsigned char)*other))
            order = compare_numbers(&one, &other);
        else
            order = rank_of(*one++) - rank_of(*other++);
    }
    return order != 0 ? order : strcmp(left, right);
}

/* Where the number or date starts that ends at `end`, with the sign before it. Gives `end` if there is none.
 */
static size_t find_number(const char *name, size_t end)
{
    size_t start = end;
    while (start > 0 && (isdigit((unsigned char)name[start - 1]) || strchr("-_", name[start - 1]) != NULL))
        start--;
    if (start > 1 && name[start - 1] == '.')
        start--;
    else
        start += strspn(name + start, "0123456789");
    return start > 0 && start < end && isdigit((unsigned char)name[end - 1]) ? start : end;
}

char *file_name_before_rotation(const char *name)
{
    size_t end = strlen(name);
    size_t start = find_number(name, end);
    if (start < end)
        return string_format("%.*s", (int)start, name);
    const char *extension = strrchr(name, '.');
    if (extension == NULL)
        return NULL;
    end = (size_t)(extension - name);
    start = find_number(name, end);
    return start < end && name[start] == '.' ? string_format("%.*s%s", (int)start, name, extension) : NULL;
}
