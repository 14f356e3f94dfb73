/* Wakes another thread: a descriptor that is readable from a ring until it is silenced. */
#pragma once

int bell_open(void);
void bell_ring(int bell);
void bell_silence(int bell);
