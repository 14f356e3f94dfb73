/* Asks the file system about a file. The caller owns each descriptor, and any thread may call. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

enum file_writers {
    WRITERS_NONE,
    WRITERS_SOME,
    WRITERS_UNKNOWN, /* it is another user's and Siding lacks CAP_LEASE, or it is on another machine */
};

/* For reading. Returns -1, and sets errno, if it cannot. */
int file_open(int directory, const char *name);
bool file_is_unchanged(const struct stat *before, const struct stat *now);
/* Whether that name still leads to the same, unchanged file. */
bool file_is_still_at(int directory, const char *name, const struct stat *before);
int64_t file_modified_ns(const struct stat *status);
/* For how long the file has been as it is, by a time that may be that of another machine's clock. */
int64_t file_unchanged_ms(const struct stat *status);

/* These take a descriptor of -1 too. */

enum file_writers file_writers(int descriptor);
/* Tells a file from every other that the directory has had. Returns NULL, or text to release with free(). */
char *file_describe_inode(int descriptor);
/* When it was made, or INT64_MAX if that is not known. */
int64_t file_born_ns(int descriptor);
/* Since it was made, or 0 if that is not known. */
int64_t file_age_ms(int descriptor);
