/* One call of a server's JSON API, for tools and the native signer. It blocks. */
#ifndef RT_LEDGER_FETCH_H
#define RT_LEDGER_FETCH_H

#include "net/url.h"

#include <jansson.h>

/* With a `body` it is a POST. NULL, with the server's own words if it gave any. */
json_t *rt_fetch_json(const rt_url *server, const char *path, const json_t *body, rt_error *error);

#endif
