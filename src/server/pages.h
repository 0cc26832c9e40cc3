/* What the supervisor answers over HTTP. */
#ifndef RT_SERVER_PAGES_H
#define RT_SERVER_PAGES_H

#include "server/http.h"

#include <jansson.h>
#include <stdio.h>

/* Sees to it that the request is answered. */
typedef void rt_route_handler(rt_node *node, const rt_http_request *request);

/* routes.c: finds the handler, if the client may reach it */
void rt_route(rt_node *node, rt_http_request *request);

/* pages.c */
rt_route_handler rt_serve_home, rt_serve_health, rt_serve_readiness;
rt_page rt_text_page(unsigned status, const char *text);
rt_page rt_written_page(const char *type, void (*write)(FILE *, const rt_node *),
                        const rt_node *node);

/* metrics.c */
rt_route_handler rt_serve_metrics;
/* As roomtick_NAME: a counter if the name ends in _total, and otherwise a gauge. */
void rt_write_metric(FILE *out, const char *name, const char *help, uint64_t value);

/* web_files.c */
rt_route_handler rt_serve_game_file;
/* Tags the answer, so that a browser asks each time and a rebuilt page shows at once. If the
 * browser holds what has this `tag`, which is in quotes, answers 304 and gives true. */
bool rt_answer_if_held(rt_node *node, const rt_http_request *request, const char *tag);
/* Answers with the file at `path` in the folder, or with the index.html of a folder there. Nothing
 * is sent that lies outside, by a link or otherwise, or under a name that starts with a dot. */
void rt_serve_folder(rt_node *node, const rt_http_request *request, const char *folder,
                     const char *path);

/* api.c */
rt_route_handler rt_serve_rooms, rt_serve_room, rt_serve_state, rt_serve_documents, rt_serve_board;
/* The first takes the value; the second is {"error": "..."}. */
rt_page rt_json_page(json_t *value);
__attribute__((format(printf, 2, 3))) rt_page rt_error_page(unsigned status, const char *format,
                                                            ...);

/* api_ranks.c */
void rt_serve_ranks(rt_node *node, const rt_http_request *request, const rt_edition *edition,
                    const rt_leaderboard_type *board);

#endif
