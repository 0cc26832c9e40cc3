/* The Dimension protocol's lobby and rooms, on one UDP port. */
#ifndef RT_DIALECTS_DIMENSION_H
#define RT_DIALECTS_DIMENSION_H

#include "dialects/dialect.h"

enum { RT_MAX_DIMENSION_BYTES = 1024, RT_HOST_TEXT_BYTES = 256 };

typedef struct rt_dimension rt_dimension;

typedef struct rt_dimension_io {
    void *context;
    void (*send)(void *context, const rt_address *to, rt_bytes bytes);
    /* What the redirect names to this client: an IPv4 address or a name. */
    void (*name_host)(void *context, const rt_address *client, char host[RT_HOST_TEXT_BYTES]);
    uint64_t (*network_of)(const void *address);
    uint64_t unix_ms_at_zero; /* the calendar when `now_us` was 0 */
    uint64_t seed;            /* secret */
} rt_dimension_io;

/* NULL, and why, if the schema has a numbered message that this protocol cannot carry. */
rt_dimension *rt_dimension_create(const rt_dialect_desc *desc, const rt_dimension_io *io,
                                  rt_error *error);
void rt_dimension_destroy(rt_dimension *dimension);

/* `bytes` may be longer than the protocol allows. */
void rt_dimension_receive(rt_dimension *dimension, const rt_address *from, rt_bytes bytes);
/* Does all that is due. */
void rt_dimension_run(rt_dimension *dimension);
uint64_t rt_dimension_deadline(const rt_dimension *dimension);

#endif
