/* The JSON under /api/: rooms for anyone, and their insides for whoever has the admin token. */
#include "server/pages.h"

#include "lobby/catalogue.h"
#include "replay/room_json.h"
#include "server/inspection.h"
#include "server/words.h"

#include <stdlib.h>

static const char json_media[] = "application/json";

rt_page rt_json_page(json_t *value)
{
    char *body = json_dumps(value, JSON_COMPACT | RT_JSON_FLOATS);
    RT_ASSERT(body, "out of memory");
    json_decref(value);
    return (rt_page){200, json_media, body, strlen(body)};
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
    rt_queue all = {0};
    rt_queue_push(&all, rt_bytes_of_text("["));
    RT_EACH_KNOWN_ROOM(room, node->lobby) {
        if (!rt_is_listed(room) || (only && room->edition->game != only->game))
            continue;
        if (rt_queue_size(&all) > 1)
            *rt_queue_extend(&all, 1) = ',';
        rt_queue_push(&all, rt_summary_of(room));
    }
    *rt_queue_extend(&all, 1) = ']';
    return (rt_page){200, json_media, (char *)all.data, rt_queue_size(&all)};
}

void rt_serve_rooms(rt_node *node, const rt_http_request *request)
{
    char *game = rt_http_argument(request, "game");
    rt_http_answer(node->http, request->id, list_rooms(node, game));
    free(game);
}

void rt_serve_room(rt_node *node, const rt_http_request *request)
{
    const rt_lobby_room *room =
        rt_lobby_find_anywhere(node->lobby, rt_number_in(request->parts[0]));
    rt_http_answer(node->http, request->id,
                   room && rt_is_listed(room) ? rt_json_page(rt_describe_room(room, true))
                                              : rt_error_page(404, "no public room has this id"));
}

static void send_report(rt_node *node, uint64_t request, rt_report_outcome outcome, char *text)
{
    static const unsigned statuses[] = {
        [RT_REPORT_MISSING] = 404, [RT_REPORT_BUSY] = 503, [RT_REPORT_FAILED] = 500};
    if (outcome == RT_REPORT_MADE) {
        rt_http_answer(node->http, request, (rt_page){200, json_media, text, .size = strlen(text)});
    } else {
        rt_http_answer(node->http, request, rt_error_page(statuses[outcome], "%s", text));
        free(text);
    }
}

static void show_inside(rt_node *node, const rt_http_request *request, rt_report_kind kind)
{
    rt_inspect(node, rt_report_order_of(rt_number_in(request->parts[0]), kind, request->parts[1]),
               send_report, request->id);
}

void rt_serve_state(rt_node *node, const rt_http_request *request)
{
    show_inside(node, request, RT_REPORT_STATE);
}

void rt_serve_documents(rt_node *node, const rt_http_request *request)
{
    show_inside(node, request, request->parts[1] ? RT_REPORT_DOCUMENT : RT_REPORT_DOCUMENTS);
}

void rt_serve_board(rt_node *node, const rt_http_request *request)
{
    const char *game = request->parts[0];
    const char *name = request->parts[1];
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
