/* The ledger's records, a page at a time or as they come. Both are read from the store, so a node
 * gives what any node of its cluster has written. */
#include "server/desk.h"

#include "base/heap.h"
#include "base/text.h"
#include "server/words.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    DEFAULT_RECORDS = 100,
    MOST_RECORDS = 1000,
    FEED_EVERY_US = 200000,
    FEED_BACKLOG_BYTES = 128 << 10,
    FEEDS_PER_NETWORK = 8,
};
enum { CURSOR, LIMIT, GAME, ROOM, ADDRESS, PLAYER, ARGUMENTS };
#define FROM_NOW UINT64_MAX

typedef struct wish {
    rt_ledger_filter filter;
    uint64_t cursor, limit;
} wish;

static bool copy_whole(char *to, size_t capacity, const char *text)
{
    rt_text_copy(to, capacity, text);
    return strcmp(to, text) == 0;
}

/* These two give NULL, or what is wrong. */
static const char *read_filter(char *const given[ARGUMENTS], rt_ledger_filter *filter)
{
    char address[RT_ADDRESS_TEXT_BYTES];
    if (*given[GAME] && !copy_whole(filter->game, sizeof filter->game, given[GAME]))
        return "`game` is a game's name";
    for (char *letter = filter->game; *letter; letter++)
        *letter = (char)tolower((uint8_t)*letter);
    filter->room = *given[ROOM] ? rt_number_in(given[ROOM]) : 0;
    if (*given[ROOM] && (filter->room < 1 || filter->room > INT64_MAX))
        return "`room` is a room's id";
    if (*given[ADDRESS] && *given[PLAYER])
        return "give only one of `address` and `player`";
    if (!*given[ADDRESS])
        return copy_whole(filter->player, sizeof filter->player, given[PLAYER])
                   ? NULL
                   : "`player` is a player's id";
    if (!rt_sui_read_address(rt_bytes_of_text(given[ADDRESS]), address))
        return "`address` is 0x and 64 hex digits";
    snprintf(filter->player, sizeof filter->player, RT_WALLET_PREFIX "%s", address);
    return NULL;
}

static const char *read_arguments(char *const given[ARGUMENTS], wish *asked)
{
    asked->cursor = *given[CURSOR] ? rt_number_in(given[CURSOR]) : asked->cursor;
    asked->limit = *given[LIMIT] ? rt_number_in(given[LIMIT]) : DEFAULT_RECORDS;
    if (*given[CURSOR] && asked->cursor > INT64_MAX)
        return "`cursor` is that of an earlier answer, or a record's `index`";
    if (asked->limit < 1 || asked->limit > MOST_RECORDS)
        return "`limit` is a number from 1 to 1000";
    return read_filter(given, &asked->filter);
}

/* An empty argument is an absent one. False if the request has been refused. */
static bool read_wish(rt_node *node, const rt_http_request *request, wish *asked)
{
    static const char *const names[ARGUMENTS] = {"cursor", "limit",   "game",
                                                 "room",   "address", "player"};
    char *given[ARGUMENTS];
    for (uint32_t i = 0; i < ARGUMENTS; i++) {
        char *value = rt_http_argument(request, names[i]);
        given[i] = value ? value : RT_NEW(char, 1);
    }
    const char *fault = read_arguments(given, asked);
    for (uint32_t i = 0; i < ARGUMENTS; i++)
        free(given[i]);
    if (fault)
        rt_http_answer(node->http, request->id, rt_error_page(400, "%s", fault));
    return !fault;
}

static rt_store_request request_for(const rt_ledger_filter *filter, uint64_t cursor, uint32_t count)
{
    rt_store_request request = {RT_STORE_EVENTS, .version = filter->room, .rank = cursor,
                                .count = count};
    RT_SET_TEXT(request.game, filter->game);
    RT_SET_TEXT(request.player, filter->player);
    return request;
}

/* ---- Pages ---- */

static rt_page write_page(const rt_notary *notary, rt_ledger_page page,
                          const rt_store_answer *found)
{
    if (found->status != RT_STORE_OK)
        return rt_error_page(503, "the ledger cannot be read now: %s",
                             rt_store_status_text(found->status));
    if (page.after > found->total)
        return rt_error_page(400, "`cursor` lies past the ledger's last record, which is %llu",
                             (unsigned long long)found->total);
    page.cursor = found->rank;
    page.has_more = found->rank < found->total;
    page.records = found->value;
    rt_writer out = {0};
    rt_write_ledger_page(notary, &page, &out);
    return (rt_page){200, "application/json", (char *)out.data, rt_written(&out).size};
}

static void send_page(const rt_errand *errand, const rt_store_answer *answer)
{
    rt_node *node = errand->context;
    rt_desk_query query = rt_desk_answered(errand);
    rt_http_answer(node->http, query.request, write_page(&node->desk->notary, query.page, answer));
}

void rt_serve_ledger_events(rt_node *node, const rt_http_request *request)
{
    wish asked = {0};
    if (!read_wish(node, request, &asked))
        return;
    rt_store_request events = request_for(&asked.filter, asked.cursor, (uint32_t)asked.limit);
    rt_desk_ask(node, &(rt_desk_query){request->id, .page = {asked.filter, .after = asked.cursor}},
                &events, send_page);
}

/* ---- Live feeds. Each pages on from its own cursor, so a slow reader misses nothing. ---- */

static rt_ledger_feed *find_feed(rt_desk *desk, uint64_t id)
{
    for (rt_ledger_feed *feed = desk->feeds; feed < desk->feeds + RT_MAX_LEDGER_FEEDS; feed++)
        if (feed->id == id)
            return feed;
    return NULL;
}

static void forget_feed(rt_node *node, uint64_t id)
{
    rt_ledger_feed *feed = find_feed(node->desk, id);
    if (feed)
        feed->id = 0;
}

static void plan_feed(rt_node *node, rt_ledger_feed *feed, uint64_t delay_us)
{
    feed->due_us = node->now_us + delay_us;
    node->desk->feeds_due_us = RT_MIN(node->desk->feeds_due_us, feed->due_us);
}

static bool is_backed_up(const rt_node *node, const rt_ledger_feed *feed)
{
    return rt_http_feed_backlog(node->http, feed->id) > FEED_BACKLOG_BYTES;
}

static void send_records(rt_node *node, rt_ledger_feed *feed, const rt_store_answer *found)
{
    for (rt_reader in = rt_reader_of(found->value); rt_bits_left(&in) > 0;) {
        if (is_backed_up(node, feed))
            return;
        feed->cursor = rt_read_varint(&in);
        rt_bytes record = rt_read_blob(&in);
        char *text = rt_duplicate(record.data, record.size);
        rt_http_send_numbered_event(node->http, feed->id, feed->cursor, text);
        free(text);
    }
    feed->cursor = RT_MAX(feed->cursor, found->rank);
}

static void take_news(const rt_errand *errand, const rt_store_answer *answer)
{
    enum { DRAINING_US = 5000 };
    rt_node *node = errand->context;
    rt_ledger_feed *feed = find_feed(node->desk, errand->subject);
    if (!feed)
        return;
    uint64_t before = feed->cursor;
    if (answer->status == RT_STORE_OK && feed->cursor == FROM_NOW)
        feed->cursor = answer->total;
    else if (answer->status == RT_STORE_OK)
        send_records(node, feed, answer);
    bool is_catching_up = feed->cursor > before && feed->cursor < answer->total;
    plan_feed(node, feed, is_catching_up ? DRAINING_US : FEED_EVERY_US);
}

static void look_for_news(rt_node *node, rt_ledger_feed *feed)
{
    if (is_backed_up(node, feed)) {
        plan_feed(node, feed, FEED_EVERY_US);
        return;
    }
    feed->due_us = RT_NEVER;
    rt_store_request events = feed->cursor == FROM_NOW
                                  ? request_for(&feed->filter, 0, 0)
                                  : request_for(&feed->filter, feed->cursor, DEFAULT_RECORDS);
    rt_lobby_query(node->lobby, &events, (rt_errand){take_news, node, .subject = feed->id});
}

uint64_t rt_run_ledger_feeds(rt_node *node)
{
    rt_desk *desk = node->desk;
    if (node->now_us < desk->feeds_due_us)
        return desk->feeds_due_us;
    desk->feeds_due_us = RT_NEVER;
    for (rt_ledger_feed *feed = desk->feeds; feed < desk->feeds + RT_MAX_LEDGER_FEEDS; feed++)
        if (feed->id && feed->due_us <= node->now_us)
            look_for_news(node, feed);
        else if (feed->id)
            desk->feeds_due_us = RT_MIN(desk->feeds_due_us, feed->due_us);
    return desk->feeds_due_us;
}

static bool has_too_many(const rt_desk *desk, uint64_t network)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < RT_MAX_LEDGER_FEEDS; i++)
        count += desk->feeds[i].id && desk->feeds[i].network == network;
    return network != RT_THIS_MACHINE && count >= FEEDS_PER_NETWORK;
}

void rt_serve_ledger_feed(rt_node *node, const rt_http_request *request)
{
    wish asked = {.cursor = FROM_NOW};
    if (!read_wish(node, request, &asked))
        return;
    /* A browser that connects again says how far it had come. */
    char *last = rt_http_header(request, "last-event-id");
    if (last && rt_number_in(last) <= INT64_MAX)
        asked.cursor = rt_number_in(last);
    free(last);

    uint64_t network = rt_http_network(request);
    rt_ledger_feed *feed = find_feed(node->desk, 0);
    if (!feed || has_too_many(node->desk, network)) {
        rt_http_answer(node->http, request->id,
                       rt_error_page(503, "too many follow the ledger; ask for pages instead"));
    } else if (rt_http_open_feed(node->http, request, forget_feed)) {
        *feed = (rt_ledger_feed){request->id, network, asked.filter, .cursor = asked.cursor};
        look_for_news(node, feed);
    }
}
