#include "connectors/files/source/file_status.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/vfs.h>

static const uint32_t REMOTE_SYSTEMS[] = {NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                          CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC,
                                          AFS_FS_MAGIC,     OCFS2_SUPER_MAGIC};

int file_open(int directory, const char *name)
{
    return openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

bool file_is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec && before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

bool file_is_still_at(int directory, const char *name, const struct stat *before)
{
    struct stat now;
    return fstatat(directory, name, &now, AT_SYMLINK_NOFOLLOW) == 0 && file_is_unchanged(before, &now);
}

int64_t file_modified_ns(const struct stat *status)
{
    /* It is only compared, so a time in the far future may wrap. */
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec);
}

int64_t file_unchanged_ms(const struct stat *status)
{
    return max_i64(system_wall_ms() - status->st_ctim.tv_sec * 1000 - status->st_ctim.tv_nsec / 1000000, 0);
}

static bool is_remote(int descriptor)
{
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(REMOTE_SYSTEMS); i++) {
        if ((uint32_t)system.f_type == REMOTE_SYSTEMS[i])
            return true;
    }
    return false;
}

/* Linux gives no read lease on a file that is open for writing. NFS and SMB refuse one for other reasons too.
 */
enum file_writers file_writers(int descriptor)
{
    if (descriptor < 0 || is_remote(descriptor))
        return WRITERS_UNKNOWN;
    fcntl(descriptor, F_SETSIG, SIGURG); /* which is ignored, should a writer come just now */
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN ? WRITERS_SOME : WRITERS_UNKNOWN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return WRITERS_NONE;
}

static bool find_birth(int descriptor, struct statx *status)
{
    return descriptor >= 0 && statx(descriptor, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, status) == 0 &&
           (status->stx_mask & STATX_BTIME) != 0;
}

/* An inode's number alone is used again by the next file. */
char *file_describe_inode(int descriptor)
{
    struct statx status;
    if (!find_birth(descriptor, &status))
        return NULL;
    return string_format("%" PRIu64 " %" PRId64 ".%09" PRIu32, (uint64_t)status.stx_ino,
                         (int64_t)status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

int64_t file_born_ns(int descriptor)
{
    struct statx status;
    if (!find_birth(descriptor, &status))
        return INT64_MAX;
    return (int64_t)((uint64_t)status.stx_btime.tv_sec * 1000000000 + status.stx_btime.tv_nsec);
}

int64_t file_age_ms(int descriptor)
{
    int64_t born_ns = file_born_ns(descriptor);
    return born_ns == INT64_MAX ? 0 : system_wall_ms() - born_ns / 1000000;
}
