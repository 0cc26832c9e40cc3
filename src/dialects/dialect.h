/* A dialect maps another wire protocol onto ordinary clients, one for each foreign one. It does no
 * I/O: the gateway drives it from sockets, and tests on virtual time. */
#ifndef RT_DIALECTS_DIALECT_H
#define RT_DIALECTS_DIALECT_H

#include "net/address.h"
#include "schema/schema.h"

#include <roomtick/client.h>

typedef void rt_updated_callback(rt_client *client);

/* Where a dialect gets its clients. None of these calls back before it returns. */
typedef struct rt_client_source {
    void *context;
    /* The client is updated whenever it has a reason to be, and `updated` runs after each update.
     * `network` is the foreign client's, for rates. NULL, and why, for a wrong `desc`. */
    rt_client *(*connect)(void *context, const rt_client_desc *desc, uint64_t network,
                          rt_updated_callback *updated, rt_error *error);
    /* Has it updated soon: after sending to it from outside its callbacks, or setting its input. */
    void (*wake)(void *context, rt_client *client);
    /* Gives up its seat and frees it, later. No callback runs after this, which may be called from
     * inside one. */
    void (*release)(void *context, rt_client *client);
    uint64_t (*now_us)(void *context);
} rt_client_source;

/* Nothing but uint64_t, so that /metrics can list them. */
typedef struct rt_dialect_stats {
    uint64_t connections; /* now */
    uint64_t dropped;     /* short, oversized, unknown or malformed packets and messages */
    uint64_t resends;
} rt_dialect_stats;

typedef struct rt_dialect_desc {
    const rt_schema *schema; /* the game's; all of these must outlive the dialect */
    const void *adapter;     /* the game's rt_dimension_adapter or rt_arrays_adapter, or NULL */
    rt_client_source clients;
    rt_dialect_stats *stats;
    uint16_t port; /* that foreign clients dial */
} rt_dialect_desc;

#endif
