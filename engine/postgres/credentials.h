/* These plain values are a person's own login, whose strings are borrowed, and what PostgreSQL made of it. */
#pragma once

struct credentials {
    const char *name;
    const char *password;
};

enum entry {
    ENTRY_PROVED,  /* by the password */
    ENTRY_TRUSTED, /* the server did not ask for one */
    ENTRY_REFUSED,
    ENTRY_FULL,   /* the server, the database or the login has no connection left */
    ENTRY_FAILED, /* before the password was judged */
};
