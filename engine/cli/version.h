/* Prints Siding's version, and those of the libraries that are loaded. */
#pragma once

/* Ours, and those of the libraries that are loaded. */
void print_version(void);
