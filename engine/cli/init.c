#include "cli/command.h"
#include "store/scripts.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

extern const struct scripts STARTER;

static bool init(struct invocation *invocation, struct error *error)
{
    const char *path = invocation->config_path;
    umask(umask(0) | S_IRWXO); /* The file may come to contain a password. */
    FILE *file = fopen(path, "wxe");
    if (file == NULL && errno == EEXIST) {
        error_set(error, "%s is there already", path);
        return error_hint(error, "name another file with -c FILE");
    }
    bool ok = file != NULL && fputs(STARTER.items[0].text, file) >= 0;
    if ((file != NULL && fclose(file) != 0) || !ok)
        return error_set_errno(error, "cannot write %s", path);
    printf("wrote %s\nEdit it, then: siding check --connect, siding migrate, siding run\n", path);
    return true;
}

const struct command INIT_COMMAND = {
    .name = "init",
    .summary = "Write a commented configuration file to start from.",
    .reads_no_settings = true,
    .run = init,
};
