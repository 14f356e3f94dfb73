/* Reads the command line, and prints the help. */
#pragma once

#include "cli/command.h"

/* `--help` alone leaves the command NULL. Free `route_names.items` whatever happens. */
MUST_CHECK bool options_read(int argc, char **argv, struct invocation *invocation, struct error *error);

void options_print_help(const struct command *command);
