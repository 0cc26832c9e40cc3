/* The dashboard's page, and the operator's verbs over HTTP. */
#ifndef RT_SERVER_ADMIN_HTTP_H
#define RT_SERVER_ADMIN_HTTP_H

#include "server/pages.h"

/* The page holds no data, so it needs no token. */
rt_route_handler rt_serve_dashboard;
/* These two need routes that let only the operator in. */
rt_route_handler rt_serve_verb, rt_serve_replay;

#endif
