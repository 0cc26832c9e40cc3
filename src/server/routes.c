/* Every HTTP route, and who may reach it. docs/http.md has the same list. */
#include "server/pages.h"

#include "net/streams.h"
#include "server/admin_http.h"
#include "server/desk.h"
#include "server/sdk_files.h"

#include <stdlib.h>
#include <string.h>

typedef enum access {
    ANYONE,   /* but no other site's script can read the answer */
    ORIGINS,  /* anyone, and the scripts of the allowed origins */
    MONITORS, /* this machine, those of --metrics-from, and the operator */
    OPERATOR, /* with the admin token, and not over plain HTTP from another machine */
} access;

/* In a pattern, `*` stands for one segment, and a last `...` for the rest, which may be empty. */
typedef struct route {
    rt_method method;
    access access;
    const char *pattern;
    rt_route_handler *handle;
} route;

/* The first that matches is taken. */
static const route routes[] = {
    {RT_GET, ANYONE, "/", rt_serve_home},
    {RT_GET, ANYONE, "/games/*/...", rt_serve_game_file},
    {RT_GET, ORIGINS, "/sdk/games/*", rt_serve_game_module},
    {RT_GET, ORIGINS, "/sdk/*", rt_serve_sdk},
    {RT_GET, ANYONE, "/healthz", rt_serve_health},
    {RT_GET, ANYONE, "/readyz", rt_serve_readiness},
    {RT_GET, MONITORS, "/metrics", rt_serve_metrics},
    {RT_GET, ORIGINS, "/api/rooms", rt_serve_rooms},
    {RT_GET, ORIGINS, "/api/rooms/*", rt_serve_room},
    {RT_GET, OPERATOR, "/api/rooms/*/state", rt_serve_state},
    {RT_GET, OPERATOR, "/api/rooms/*/documents", rt_serve_documents},
    {RT_GET, OPERATOR, "/api/rooms/*/documents/*", rt_serve_documents},
    {RT_GET, ORIGINS, "/api/leaderboards/*/*", rt_serve_board},
    {RT_GET, ORIGINS, "/api/wallet/challenge", rt_serve_challenge},
    {RT_POST, ORIGINS, "/api/wallet/sign-in", rt_serve_sign_in},
    {RT_GET, ORIGINS, "/api/ledger/events", rt_serve_ledger_events},
    {RT_GET, ORIGINS, "/api/ledger/feed", rt_serve_ledger_feed},
    {RT_POST, OPERATOR, "/admin/api/*", rt_serve_verb},
    {RT_GET, OPERATOR, "/admin/api/replays/*", rt_serve_replay},
    {RT_GET, ANYONE, "/admin/...", rt_serve_dashboard},
};

/* Cuts `path` into the parts. A slash at its end makes no difference. */
static bool matches(const char *pattern, char *path, const char *parts[RT_MAX_WILDCARDS])
{
    uint32_t count = 0;
    memset((void *)parts, 0, RT_MAX_WILDCARDS * sizeof *parts);
    path += *path == '/';
    for (pattern++; *pattern;) {
        if (strcmp(pattern, "...") == 0) {
            parts[count] = path;
            return true;
        }
        size_t wanted = strcspn(pattern, "/");
        size_t size = strcspn(path, "/");
        if (*pattern == '*' && size > 0)
            parts[count++] = path;
        else if (size != wanted || strncmp(pattern, path, size) != 0)
            return false;
        pattern += wanted + (pattern[wanted] == '/');
        path += size;
        if (*path)
            *path++ = '\0';
    }
    return !*path;
}

static rt_page refuse_other_site(rt_node *node, const rt_http_request *request)
{
    if (!rt_is_from_allowed_page(request->connection, &node->proxies))
        return rt_error_page(403, "this site is not an allowed origin");
    /* The check above is made for each request, as nothing may be taken from a cache without it. */
    rt_http_add_header(node->http, request->id, "access-control-allow-origin", "*");
    return (rt_page){0};
}

static void answer_preflight(rt_node *node, const rt_http_request *request)
{
    rt_http_add_header(node->http, request->id, "access-control-allow-methods", "GET, POST");
    rt_http_add_header(node->http, request->id, "access-control-allow-headers",
                       "content-type, authorization, last-event-id");
    rt_http_add_header(node->http, request->id, "access-control-max-age", "7200");
    rt_http_answer(node->http, request->id, (rt_page){.status = 204});
}

/* The answer to a request that is not the operator's; with a status of 0 if it is. */
static rt_page refuse_stranger(const rt_node *node, const rt_http_request *request)
{
    if (!rt_http_is_confidential(request))
        return rt_error_page(403, "the admin token is not taken over plain HTTP from another "
                                  "machine; use a TLS proxy or an SSH tunnel");
    if (!rt_http_bears(request, node->admin_token))
        return rt_error_page(401, "send `Authorization: Bearer TOKEN`, with the second line of "
                                  "admin.token in the data folder");
    return (rt_page){0};
}

static rt_page refuse_onlooker(const rt_node *node, const rt_http_request *request)
{
    rt_subnet address = rt_http_address(request);
    bool may_read =
        rt_http_is_confidential(request) && (rt_subnet_network(&address) == RT_THIS_MACHINE ||
                                             rt_http_bears(request, node->admin_token));
    rt_subnet readers;
    for (uint32_t i = 0; i < node->desc->metrics_reader_count; i++)
        may_read |= rt_subnet_read(node->desc->metrics_readers[i], &readers) &&
                    rt_subnet_holds(&readers, &address);
    return may_read ? (rt_page){0}
                    : rt_error_page(403, "this is for the server's own machine, for the addresses "
                                         "of --metrics-from, and for the admin token over TLS");
}

static rt_page refusal(rt_node *node, const rt_http_request *request, access access)
{
    switch (access) {
    case ANYONE:
        return (rt_page){0};
    case ORIGINS:
        return refuse_other_site(node, request);
    case MONITORS:
        return refuse_onlooker(node, request);
    default:
        return refuse_stranger(node, request);
    }
}

static rt_page not_found(rt_node *node, const rt_http_request *request)
{
    if (strncmp(request->path, "/api/", strlen("/api/")) != 0)
        return rt_text_page(404, "Nothing is here.\n");
    rt_page refused = refuse_other_site(node, request);
    return refused.status
               ? refused
               : rt_error_page(404, "nothing is here; there are /api/rooms, /api/rooms/ID and "
                                    "/api/leaderboards/GAME/BOARD");
}

void rt_route(rt_node *node, rt_http_request *request)
{
    size_t size = strlen(request->path) + 1;
    char *copy = rt_allocate(size, 1);
    const route *found = NULL;
    const route *by_other_method = NULL;
    for (const route *each = routes; !found && each < routes + RT_LENGTH(routes); each++) {
        if (!matches(each->pattern, memcpy(copy, request->path, size), request->parts))
            continue;
        if (each->method == request->method ||
            (request->method == RT_OPTIONS && each->access == ORIGINS))
            found = each;
        else
            by_other_method = each;
    }
    rt_page page = {0};
    if (found) {
        page = refusal(node, request, found->access);
        if (!page.status)
            (request->method == RT_OPTIONS ? answer_preflight : found->handle)(node, request);
    } else if (by_other_method) {
        const char *method = by_other_method->method == RT_GET ? "GET" : "POST";
        rt_http_add_header(node->http, request->id, "allow", method);
        page = rt_error_page(405, "this takes a %s", method);
    } else {
        page = not_found(node, request);
    }
    if (page.status)
        rt_http_answer(node->http, request->id, page);
    free(copy);
}
