/* The JSON under /api/: rooms for anyone, and their insides for whoever has the admin token. */
#include "server/pages.h"

#include "lobby/catalogue.h"
#include "replay/room_json.h"
#include "server/inspection.h"
#include "server/words.h"

#include <stdlib.h>

enum { MAX_SEGMENTS = 4 };

static const char json_media[] = "application/json";

rt_page rt_json_page(json_t *value)
{
    char *body = json_dumps(value, JSON_COMPACT | RT_JSON_FLOATS);
    RT_ASSERT(body, "out of memory");
    json_decref(value);
    return (rt_page){200, json_media, body, strlen(body), .is_for_any_origin = true};
}

rt_page rt_error_page(unsigned status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    rt_page page = rt_json_page(json_pack("{so}", "error", rt_json_line(format, arguments)));
    va_end(arguments);
    page.status = status;
    return page;
}

static rt_page no_such_game(const char *name)
{
    return rt_error_page(404, "this server runs no game called %s", name);
}

static rt_page list_rooms(const rt_node *node, const char *game)
{
    const rt_edition *only = game ? rt_lobby_find_game(node->lobby, rt_bytes_of_text(game)) : NULL;
    if (game && !only)
        return no_such_game(game);
    json_t *all = json_array();
    RT_EACH_INDEXED(rt_lobby_room, room, &rt_lobby_directory(node->lobby)->rooms)
        if (rt_is_listed(room) && (!only || room->edition->game == only->game))
            json_array_append_new(all, rt_describe_room(room, false));
    return rt_json_page(all);
}

static rt_page show_room(const rt_node *node, const char *id)
{
    const rt_lobby_room *room = rt_lobby_find_room(node->lobby, rt_number_in(id));
    return room && rt_is_listed(room) ? rt_json_page(rt_describe_room(room, true))
                                      : rt_error_page(404, "no public room has this id");
}

static void answer_operator(rt_node *node, uint64_t request, rt_page page)
{
    page.is_for_any_origin = false;
    rt_http_answer(node->http, request, page);
}

static void send_report(rt_node *node, uint64_t request, rt_report_outcome outcome, char *text)
{
    static const unsigned statuses[] = {
        [RT_REPORT_MISSING] = 404, [RT_REPORT_BUSY] = 503, [RT_REPORT_FAILED] = 500};
    if (outcome == RT_REPORT_MADE) {
        answer_operator(node, request, (rt_page){200, json_media, text, .size = strlen(text)});
    } else {
        answer_operator(node, request, rt_error_page(statuses[outcome], "%s", text));
        free(text);
    }
}

/* The token is checked first, so that nobody else learns which rooms there are. */
static void show_inside(rt_node *node, const rt_http_request *request, const char *id,
                        rt_report_kind kind, const char *document)
{
    if (!rt_http_is_confidential(request))
        answer_operator(node, request->id,
                        rt_error_page(403, "the admin token is not taken over plain HTTP from "
                                           "another machine; use a TLS proxy or an SSH tunnel"));
    else if (!rt_http_bears(request, node->admin_token))
        answer_operator(node, request->id,
                        rt_error_page(401, "send `Authorization: Bearer TOKEN`, with the second "
                                           "line of admin.token in the data folder"));
    else
        rt_inspect(node, rt_report_order_of(rt_number_in(id), kind, document), send_report,
                   request->id);
}

static void show_board(rt_node *node, const rt_http_request *request, const char *game,
                       const char *name)
{
    const rt_edition *edition = rt_lobby_find_game(node->lobby, rt_bytes_of_text(game));
    const rt_leaderboard_type *board = edition ? rt_find_leaderboard(edition->schema, name) : NULL;
    if (board)
        rt_serve_ranks(node, request, edition, board);
    else
        rt_http_answer(node->http, request->id,
                       edition ? rt_error_page(404, "%s has no leaderboard called %s",
                                               edition->schema->game, name)
                               : no_such_game(game));
}

void rt_serve_api(rt_node *node, const rt_http_request *request)
{
    const char *rest = request->path + strlen("/api/");
    char *copy = rt_duplicate(rest, strlen(rest));
    const char *path[MAX_SEGMENTS + 1] = {""};
    uint32_t count = 0;
    char *place;
    for (const char *segment = strtok_r(copy, "/", &place); segment && count <= MAX_SEGMENTS;
         segment = strtok_r(NULL, "/", &place))
        path[count++] = segment;
    char *game = rt_http_argument(request, "game");
    bool is_rooms = strcmp(path[0], "rooms") == 0;

    if (is_rooms && count <= 2)
        rt_http_answer(node->http, request->id,
                       count == 2 ? show_room(node, path[1]) : list_rooms(node, game));
    else if (is_rooms && count == 3 && strcmp(path[2], "state") == 0)
        show_inside(node, request, path[1], RT_REPORT_STATE, NULL);
    else if (is_rooms && count <= 4 && strcmp(path[2], "documents") == 0)
        show_inside(node, request, path[1], count == 4 ? RT_REPORT_DOCUMENT : RT_REPORT_DOCUMENTS,
                    path[3]);
    else if (count == 3 && strcmp(path[0], "leaderboards") == 0)
        show_board(node, request, path[1], path[2]);
    else
        rt_http_answer(node->http, request->id,
                       rt_error_page(404, "nothing is here; there are /api/rooms, /api/rooms/ID "
                                          "and /api/leaderboards/GAME/BOARD"));
    free(game);
    free(copy);
}
