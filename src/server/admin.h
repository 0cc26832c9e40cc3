/* The operator's way in: DATA/admin.sock, which only the server's own user may open. A connection
 * sends one JSON object and shuts its side; the answer is one object, once the work is done.
 *
 *   {"verb": "move", "words": ["1234", "2"]}
 *   {"rows": [{...}, ...], "errors": ["...", ...]}
 *
 * `ban` also takes "seconds" and "reason". The verbs that read a room answer with a "report" of
 * report.h in place of rows. */
#ifndef RT_SERVER_ADMIN_H
#define RT_SERVER_ADMIN_H

#include <sys/un.h>

/* Through the open data folder, as a socket's own path may be only 107 bytes long. */
struct sockaddr_un rt_admin_address(int data_folder);

#endif
