/* Rooms' calls to the operator's own backend. They run on a thread of their own, as a name's
 * look-up or a TLS handshake takes longer than the supervisor can spare. Call these functions from
 * one thread, and none of them in a forked child. */
#ifndef RT_SERVER_BACKEND_H
#define RT_SERVER_BACKEND_H

#include "room/request.h"

enum {
    RT_BACKEND_CALLS_AT_ONCE = 64,
    RT_MAX_BACKEND_CALLS = 4096, /* made and not yet collected */
    RT_MAX_BACKEND_BODY_BYTES = 1 << 20,
};

typedef struct rt_backend rt_backend;

typedef struct rt_backend_desc {
    const char *url;
    rt_bytes secret;   /* as its file holds it: a BOM and white space around it do not count */
    uint32_t limit_ms; /* for a call, its wait for a turn included; 10,000 */
} rt_backend_desc;

/* NULL, with an error that shows neither the URL nor the secret. */
rt_backend *rt_backend_create(const rt_backend_desc *desc, rt_error *error);
/* Abandons the calls that are under way. NULL is harmless. */
void rt_backend_destroy(rt_backend *backend);

/* For an RT_STORE_CALL; never blocks. NULL, and then one answer follows; or else why it is refused.
 */
const char *rt_backend_call(rt_backend *backend, const rt_store_request *request);
/* Readable while answers wait. */
int rt_backend_descriptor(const rt_backend *backend);
typedef void rt_backend_handler(void *context, rt_once call, const rt_store_answer *answer);
void rt_backend_collect(rt_backend *backend, rt_backend_handler *handle, void *context);

/* Whether it stays under any URL that it is appended to, however often a server decodes it. */
bool rt_backend_path_is_safe(const char *path);

#endif
