/* Getting away from a library that blocks, or that would go on writing. */
#pragma once

/* However the socket is closed, even by the end of the process, what is unsent in it is never sent. */
void socket_discard_on_close(int socket);
/* Resets the connection and drops what is unsent, under any thread that uses it. It stays to be closed. */
void socket_cut(int socket);
