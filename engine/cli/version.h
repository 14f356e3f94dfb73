/* Prints Siding's version, and those of the libraries that are loaded. */
#pragma once

void print_version(void);
