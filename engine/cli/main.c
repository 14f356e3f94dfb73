#include "base/memory.h"
#include "base/state.h"
#include "base/thread.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/version.h"
#include "config/checks.h"
#include "config/env_file.h"
#include "connectors/registry.h"
#include "net/multi.h"
#include "net/server.h"
#include "store/last_commit.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    OWN_DATABASE_TIMEOUT_MS = 10000
};

static void set_variable(void *context, const char *name, const char *value)
{
    (void)context;
    REQUIRE(setenv(name, value, true) == 0); // NOLINT(concurrency-mt-unsafe): no thread has started
}

static bool load_env_file(const struct invocation *invocation, struct error *error)
{
    return !has_option(invocation, OPTION_ENV_FILE) ||
           env_file_load(invocation->options[OPTION_ENV_FILE], set_variable, NULL, error);
}

static void prepare_process(void)
{
    (void)signal(SIGPIPE, SIG_IGN);
    /* For the width of characters. Siding's text is UTF-8 whatever the user's locale says. */
    (void)setlocale(LC_CTYPE, "C.UTF-8"); // NOLINT(concurrency-mt-unsafe): no thread has started
    /* Each group in flight takes a socket. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* NULL if neither is set. */
static const char *option_or_variable(const struct invocation *invocation, enum option_id option,
                                      const char *name)
{
    const char *variable = getenv(name); // NOLINT(concurrency-mt-unsafe): as above
    if (has_option(invocation, option))
        return invocation->options[option];
    return variable != NULL && variable[0] != '\0' ? variable : NULL;
}

/* A person who repairs has a login of their own, and need not be able to read the engine's file and its
 * secrets. */
static bool use_own_database(struct invocation *invocation, const char *url, struct error *error)
{
    invocation->database = (struct database_settings){string_copy(url), OWN_DATABASE_TIMEOUT_MS};
    if (check_database_url(&(struct value){.text = url}, error))
        return true;
    error_prefix(error, "--database");
    return usage_error(invocation, error);
}

static bool load_settings(struct invocation *invocation, struct error *error)
{
    const char *path = option_or_variable(invocation, OPTION_CONFIG, "SIDING_CONFIG");
    invocation->config_path = path == NULL ? "siding.yaml" : path;
    bool reads_views = (invocation->command->options & TAKES(OPTION_DATABASE)) != 0;
    const char *url = option_or_variable(invocation, OPTION_DATABASE, "SIDING_DATABASE");
    if (reads_views && url != NULL &&
        (has_option(invocation, OPTION_DATABASE) || !has_option(invocation, OPTION_CONFIG)))
        return use_own_database(invocation, url, error);

    if (invocation->command->reads_no_settings)
        return true;
    enum settings_scope scope = reads_views ? SCOPE_DATABASE : invocation->command->scope;
    if (!settings_load(invocation->config_path, scope, &invocation->settings, error)) {
        if (reads_views && access(invocation->config_path, R_OK) != 0)
            error_hint(error,
                       "name the database with --database URL or in SIDING_DATABASE, or the file with -c "
                       "FILE or in SIDING_CONFIG");
        return false;
    }
    invocation->database = invocation->settings->database;
    invocation->database.url = string_copy(invocation->database.url);
    return reads_views || check_route_names(invocation, invocation->settings, error);
}

/* A command that was given its database needs no file. But if there is one, its routes look for the command's
 * record in the directory that it names, so that one is used if it can be. */
static void share_state_directory(const char *config_path)
{
    struct settings *settings = NULL;
    struct error ignored = {0};
    bool is_loaded = settings_load(config_path, SCOPE_DATABASE, &settings, &ignored);
    state_choose_directory(is_loaded ? settings->state_directory : NULL);
    if (!state_check(&ignored))
        state_choose_directory(NULL);
    settings_free(settings);
}

/* A directory that cannot be written is no error, since a container may have none that can. */
static void choose_state_directory(struct settings *settings)
{
    struct error problem = {0};
    state_choose_directory(settings == NULL ? NULL : settings->state_directory);
    if (settings == NULL || state_check(&problem))
        return;
    *ARRAY_PUSH(settings->warnings) = string_format("%s; %s", problem.message, problem.hint);
}

static bool run_command(struct invocation *invocation, struct error *error)
{
    if (has_option(invocation, OPTION_HELP)) {
        options_print_help(invocation->command);
        return true;
    }
    if (!load_settings(invocation, error))
        return false;
    if (invocation->settings == NULL && invocation->database.url != NULL)
        share_state_directory(invocation->config_path);
    else
        choose_state_directory(invocation->settings);
    bool ok = invocation->command->run(invocation, error);
    close_database(invocation);
    last_commits_finish();
    return ok;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        print_version();
        return EXIT_DONE;
    }
    memory_init();
    connectors_register_all();
    prepare_process();
    struct invocation invocation = {0};
    struct error error = {0};
    /* The libraries read variables too, some as they start. */
    bool is_prepared = options_read(argc, argv, &invocation, &error) && load_env_file(&invocation, &error);
    http_client_init();
    web_init();
    if (!is_prepared || !run_command(&invocation, &error) || !output_flush(&error)) {
        output_problem("error", &error);
        invocation.status = error.is_users_input ? EXIT_USAGE : EXIT_FAILED;
    }
    settings_free(invocation.settings);
    free(invocation.database.url);
    free((void *)invocation.route_names.items);
    free((void *)invocation.headers.items);
    free((void *)invocation.properties.items);
    if (abandoned_threads_remain()) {
        (void)fflush(NULL);
        _exit((int)invocation.status);
    }
    http_client_deinit();
    return (int)invocation.status;
}
