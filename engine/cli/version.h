#pragma once

/* Ours, and those of the libraries that are loaded. */
void print_version(void);
