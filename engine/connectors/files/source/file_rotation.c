#include "connectors/files/source/file_rotation.h"

#include "base/numbers.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_status.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 256 * 1024
};

bool file_starts_with(struct feed *feed, int descriptor, int64_t size, struct digest start, bool *does,
                      struct error *error)
{
    uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
    struct hasher *hasher = hasher_new();
    bool ok = true;
    for (int64_t offset = 0, count = 1; ok && count > 0 && offset < size; offset += count) {
        count = pread(descriptor, chunk, (size_t)min_i64(CHUNK_BYTES, size - offset), offset);
        ok = count >= 0 ? feed_wait(feed, 0, error) : error_set_errno(error, "cannot read it");
        if (ok)
            hasher_add(hasher, (struct bytes){chunk, (size_t)count});
    }
    free(chunk);
    struct digest digest = hasher_finish(hasher);
    *does = bytes_equal(digest_bytes(&digest), digest_bytes(&start));
    return ok;
}

/* Equal content proves nothing: it must also have left its old place. A renamed file's old name is free, or
 * another file's. A copy's original is still there, and has lost that content. */
static bool has_left(struct feed *feed, int directory, const char *inode, const struct file_origin *origin,
                     bool *has, struct error *error)
{
    int original = file_open(directory, origin->name);
    char *original_inode = file_describe_inode(original);
    bool is_there = original_inode != NULL && strings_equal(original_inode, origin->inode);
    bool is_renamed = inode != NULL && strings_equal(inode, origin->inode);
    bool keeps_content = true;
    bool ok = is_renamed || !is_there ||
              file_starts_with(feed, original, origin->size, origin->digest, &keeps_content, error);
    *has = is_renamed ? !is_there : !keeps_content;
    free(original_inode);
    if (original >= 0)
        close(original);
    return ok;
}

static bool trace(struct feed *feed, int directory, int descriptor, const struct file_facts *facts,
                  struct file_origin *origin, struct error *error)
{
    char *base = file_name_before_rotation(facts->name);
    bool ok = intake_store_file_origin(feed->store, facts, base, origin, error);
    free(base);
    bool is_rotated = false;
    if (ok && origin->id != 0 && facts->size >= origin->size)
        ok = has_left(feed, directory, facts->inode, origin, &is_rotated, error);
    if (ok && is_rotated)
        ok = file_starts_with(feed, descriptor, origin->size, origin->digest, &is_rotated, error);
    if (!ok || !is_rotated)
        return ok;
    log_info(&feed->log, "file_rotated", "%s was %s, and only what it has gained is sent", facts->name,
             origin->name);
    return intake_store_file_rotated(feed->store, facts, origin, error);
}

bool file_trace_rotation(struct feed *feed, int directory, const char *name, char **first_name,
                         struct error *error)
{
    int descriptor = file_open(directory, name);
    if (descriptor < 0)
        return true; /* which is dealt with in its turn */
    char *inode = file_describe_inode(descriptor);
    struct file_origin origin = {0};
    struct stat status;
    bool ok = fstat(descriptor, &status) == 0 ? feed_wait(feed, 0, error)
                                              : error_set_errno(error, "cannot read it");
    ok = ok && trace(feed, directory, descriptor,
                     &(struct file_facts){name, inode, file_modified_ns(&status), .size = status.st_size},
                     &origin, error);
    free(*first_name);
    *first_name = origin.first_name;
    free(origin.name);
    free(origin.inode);
    free(inode);
    close(descriptor);
    return ok || error_prefix(error, "%s", name);
}
