/* Includes cmocka with the headers that it needs, and defines TEST. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

void unit_register(struct CMUnitTest test);

/* Begins a test's function, and registers it before main.c runs, so that no test can be left off a list. */
#define TEST(name)                                                                                           \
    static void name(void);                                                                                  \
    static void run_##name(void **state)                                                                     \
    {                                                                                                        \
        (void)state;                                                                                         \
        name();                                                                                              \
    }                                                                                                        \
    __attribute__((constructor)) static void register_##name(void)                                           \
    {                                                                                                        \
        unit_register((struct CMUnitTest){#name, .test_func = run_##name});                                  \
    }                                                                                                        \
    static void name(void)

/* Begins a test that gets a zeroed `struct fixture *fixture`, and then calls fixture_deinit(). */
#define TEST_WITH(fixture, name)                                                                             \
    static void with_##name(struct fixture *fixture);                                                        \
    TEST(name)                                                                                               \
    {                                                                                                        \
        struct fixture fixture = {0};                                                                        \
        with_##name(&fixture);                                                                               \
        fixture##_deinit(&fixture);                                                                          \
    }                                                                                                        \
    static void with_##name(struct fixture *fixture)
