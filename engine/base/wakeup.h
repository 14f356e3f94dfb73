/* A wake-up lets one thread rouse another that waits in poll() or in an event loop. It is a descriptor that
 * becomes readable when any thread signals it, and stays so until its owner clears it. The owner closes it
 * with close(). */
#pragma once

int wakeup_open(void);
void wakeup_signal(int wakeup);
void wakeup_clear(int wakeup);
