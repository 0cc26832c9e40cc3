/* What the supervisor answers over HTTP, apart from the games' own files. */
#ifndef RT_SERVER_PAGES_H
#define RT_SERVER_PAGES_H

#include "server/http.h"

#include <jansson.h>

/* Each of these sees to it that the request is answered. */
void rt_serve_page(rt_node *node, const rt_http_request *request);
/* api.c: all that is under /api/ */
void rt_serve_api(rt_node *node, const rt_http_request *request);
/* api_ranks.c */
void rt_serve_ranks(rt_node *node, const rt_http_request *request, const rt_edition *edition,
                    const rt_leaderboard_type *board);

/* Pages that any origin may read. The first takes the value; the second is {"error": "..."}. */
rt_page rt_json_page(json_t *value);
__attribute__((format(printf, 2, 3))) rt_page rt_error_page(unsigned status, const char *format,
                                                            ...);

#endif
