/* The operator's way in: DATA/admin.sock, which only the server's own user may open. A connection
 * sends one JSON object and shuts its side; the answer is one object, once the work is done.
 *
 *   {"verb": "move", "words": ["1234", "2"]}
 *   {"rows": [{...}, ...], "errors": ["...", ...]}
 *
 * The options of rt_verb_call go beside "words". An answer whose rows are a part has their "total".
 * The verbs that read a room answer with a "report" of report.h in place of rows. admin_http.c
 * takes the same requests over HTTP. */
#ifndef RT_SERVER_ADMIN_H
#define RT_SERVER_ADMIN_H

#include "server/node.h"

#include <sys/un.h>

/* Through the open data folder, as a socket's own path may be only 107 bytes long. */
struct sockaddr_un rt_admin_address(int data_folder);

/* Call at each turn. Gives when the next must be; RT_NEVER while there are no rooms. */
uint64_t rt_admin_run(rt_node *node);
/* Takes an RT_MEMO_SURVEYED. */
void rt_admin_surveyed(rt_node *node, uint32_t route, const rt_memo *memo);

#endif
