#include "target/adapter.h"

const struct target_adapter RABBITMQ_TARGET = {0};
