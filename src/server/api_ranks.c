/* A page of a leaderboard, from the store. */
#include "server/pages.h"

#include "base/text.h"
#include "server/words.h"

#include <curl/curl.h>
#include <sodium.h>
#include <stdlib.h>

enum {
    DEFAULT_ROWS = 20,
    MOST_PERIODS = 1000000,
    BASE64 = sodium_base64_VARIANT_URLSAFE_NO_PADDING
};
enum { COUNT, RANK, AFTER, AROUND, PERIOD, ARGUMENTS };

/* It names its period, so that paging goes on through midnight. */
typedef struct cursor {
    rt_cursor after;
    int64_t period;
} cursor;

static json_t *write_cursor(cursor next)
{
    char text[sodium_base64_ENCODED_LEN(sizeof next, BASE64)];
    return json_string(
        sodium_bin2base64(text, sizeof text, (const uint8_t *)&next, sizeof next, BASE64));
}

static bool read_cursor(const char *text, rt_store_request *query)
{
    cursor next;
    size_t size;
    if (sodium_base642bin((uint8_t *)&next, sizeof next, text, strlen(text), NULL, &size, NULL,
                          BASE64) != 0 ||
        size != sizeof next)
        return false;
    query->after = next.after;
    query->board.period = (int32_t)next.period;
    return next.after.arrival > 0 && next.after.arrival < INT64_MAX && next.period >= 0 &&
           next.period <= MOST_PERIODS;
}

static bool read_period(const char *text, rt_leaderboard *board)
{
    uint64_t number = rt_number_in(text + (*text == '-'));
    if (number > MOST_PERIODS)
        return false;
    board->period = *text == '-' ? -(int32_t)number : (int32_t)number;
    return true;
}

/* NULL, or what is wrong. */
static const char *read_arguments(char *const given[ARGUMENTS], rt_store_request *query)
{
    uint64_t count = given[COUNT] ? rt_number_in(given[COUNT]) : DEFAULT_ROWS;
    query->count = (uint32_t)count;
    query->rank = given[RANK] ? rt_number_in(given[RANK]) : 1;
    if (count < 1 || count > RT_MAX_PAGE_ROWS)
        return "`count` is a number from 1 to 100";
    if (query->rank < 1 || query->rank > INT64_MAX)
        return "`rank` is a number from 1 up";
    if (!!given[RANK] + !!given[AFTER] + !!given[AROUND] > 1)
        return "give only one of `rank`, `after` and `around`";
    if (given[PERIOD] && !read_period(given[PERIOD], &query->board))
        return "`period` is 0 for this one, -1 for the one before, or the `period` of an answer";
    if (query->board.period && query->board.span == RT_BOARD_ALL_TIME)
        return "this leaderboard is for all time, so it has no other `period`";
    if (given[AFTER] && !read_cursor(given[AFTER], query))
        return "`after` is the `next` of an earlier answer";
    if (!given[AROUND])
        return NULL;
    query->verb = RT_STORE_AROUND;
    RT_SET_TEXT(query->player, given[AROUND]);
    return *query->player && strcmp(query->player, given[AROUND]) == 0 &&
                   rt_store_request_valid(query)
               ? NULL
               : "`around` is a player's id";
}

/* NULL unless the score was made in a room that kept a ledger. */
static json_t *link_proof(const rt_store_row *row)
{
    if (!row->room)
        return NULL;
    char *player = curl_easy_escape(NULL, row->player, 0);
    json_t *link = json_sprintf("/api/ledger/events?room=%llu&player=%s&limit=1000",
                                (unsigned long long)row->room, player);
    curl_free(player);
    return link;
}

static json_t *describe_page(rt_board_query query, const rt_store_answer *answer)
{
    json_t *rows = json_array();
    const rt_store_row *row = NULL;
    for (uint32_t i = 0; i < answer->row_count; i++) {
        row = &answer->rows[i];
        json_array_append_new(rows, json_pack("{sI so so sI so*}", "rank", (json_int_t)row->rank,
                                              "player", rt_json_text(row->player), "name",
                                              rt_json_text(row->text), "score",
                                              (json_int_t)row->amount, "proof", link_proof(row)));
    }
    json_t *next = row && row->rank < answer->total
                       ? write_cursor((cursor){{row->amount, row->arrival}, answer->period})
                       : json_null();
    return json_pack("{ss ss si sI so so}", "game", query.game, "board", query.board, "period",
                     answer->period, "total", (json_int_t)answer->total, "rows", rows, "next",
                     next);
}

static void send_page(const rt_errand *errand, const rt_store_answer *answer)
{
    rt_node *node = errand->context;
    rt_board_query query = node->board_queries[errand->number];
    node->board_queries[errand->number] = (rt_board_query){0};
    bool was_read = answer->status == RT_STORE_OK || answer->status == RT_STORE_MISSING;
    rt_page page = was_read ? rt_json_page(describe_page(query, answer))
                            : rt_error_page(503, "the leaderboard cannot be read now: %s",
                                            rt_store_status_text(answer->status));
    rt_http_answer(node->http, errand->subject, page);
}

void rt_serve_ranks(rt_node *node, const rt_http_request *request, const rt_edition *edition,
                    const rt_leaderboard_type *board)
{
    static const char *const names[ARGUMENTS] = {"count", "rank", "after", "around", "period"};
    rt_store_request query = {RT_STORE_PAGE, .board = rt_leaderboard_of(board)};
    RT_SET_TEXT(query.game, edition->schema->game);
    RT_SET_TEXT(query.key, board->name);
    char *given[ARGUMENTS];
    for (uint32_t i = 0; i < ARGUMENTS; i++)
        given[i] = rt_http_argument(request, names[i]);
    const char *fault = read_arguments(given, &query);
    for (uint32_t i = 0; i < ARGUMENTS; i++)
        free(given[i]);

    /* A place is held until the store answers, so clients that hang up get no more than others. */
    uint32_t place = 0;
    while (place < RT_MAX_BOARD_QUERIES && *node->board_queries[place].board)
        place++;
    if (fault || place == RT_MAX_BOARD_QUERIES) {
        rt_http_answer(node->http, request->id,
                       fault ? rt_error_page(400, "%s", fault)
                             : rt_error_page(503, "too many ask for leaderboards; try again soon"));
        return;
    }
    RT_SET_TEXT(node->board_queries[place].game, edition->schema->game);
    RT_SET_TEXT(node->board_queries[place].board, board->name);
    rt_lobby_query(node->lobby, &query, (rt_errand){send_page, node, request->id, place});
}
