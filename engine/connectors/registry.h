/* The list of connectors. Nothing outside engine/connectors names one; config/connector.h says what they
 * offer. */
#pragma once

/* Call it once, before any file is loaded and any thread starts. */
void connectors_register_all(void);

/* Prints a line for each library that a connector brings. */
void connectors_print_versions(void);
