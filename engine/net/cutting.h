/* Ends a TCP connection at once, so that a library cannot stay blocked on it or send a request late. The
 * socket remains its owner's, and any thread may call these. */
#pragma once

/* However the socket is closed, even by the end of the process, what is unsent in it is never sent. */
void socket_discard_on_close(int socket);
/* Resets the connection and drops what is unsent, under any thread that uses it. It stays to be closed. */
void socket_cut(int socket);
