/* What the supervisor answers over HTTP, apart from the games' own files. */
#ifndef RT_SERVER_PAGES_H
#define RT_SERVER_PAGES_H

#include "server/node.h"

typedef struct rt_page {
    unsigned status;
    const char *type;
    char *body; /* release with free() */
    size_t size;
} rt_page;

rt_page rt_make_page(const rt_node *node, const char *path);

#endif
