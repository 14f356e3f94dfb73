#include "target/adapter.h"

const struct target_adapter KAFKA_TARGET = {0};
