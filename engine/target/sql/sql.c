#include "target/adapter.h"

const struct target_adapter SQL_TARGET = {0};
