#pragma once

/* Tells systemd, if it is listening, a state of sd_notify(3) such as "READY=1". */
void supervisor_tell(const char *state);
