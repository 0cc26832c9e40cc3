#include "store_requests.h"

#include "base/random.h"
#include "server/key_file.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

enum { IN_FLIGHT = 4096, ROOM_PLAYERS = 4, SETTLE_EVERY = 64 };

static uint64_t chance = 1, receipts;

const request_kind request_kinds[] = {{"write 256 bytes", .verb = RT_STORE_WRITE},
                                      {"read them", .verb = RT_STORE_READ},
                                      {"delete", .verb = RT_STORE_DELETE},
                                      {"add", .verb = RT_STORE_ADD},
                                      {"spend", .verb = RT_STORE_SPEND},
                                      {"claim", .verb = RT_STORE_CLAIM},
                                      {"score", .verb = RT_STORE_SCORE},
                                      {"rank", .verb = RT_STORE_AROUND},
                                      {"page of 100", RT_STORE_PAGE, .rows = 100},
                                      {"rate 4", .verb = RT_STORE_RATE},
                                      {"ratings of 4", .verb = RT_STORE_RATINGS},
                                      {"is banned", .verb = RT_STORE_BANNED},
                                      {"append 4 records", .verb = RT_STORE_APPEND},
                                      {"100 records", RT_STORE_EVENTS, .rows = 100},
                                      {0}};

rt_store *open_store(rt_store_desc desc)
{
    static rt_notary notary;
    rt_key_pair key;
    rt_error error;
    rt_key_pair_init(&key, NULL);
    require(desc.redis || rt_load_key(desc.folder, &key, &error) == RT_OK, error.text);
    rt_notary_init(&notary, &key);
    desc.notary = &notary;
    rt_store *store = rt_store_open(&desc, &error);
    errno = 0;
    require(store, error.text);
    return store;
}

rt_store_request about(rt_store_verb verb, uint32_t player)
{
    rt_store_request request = {.verb = verb, .game = "bench", .key = "points", .text = "Somebody"};
    unsigned long long id = rt_mix(player);
    snprintf(request.player, sizeof request.player, "guest:%016llx%016llx", id, ~id);
    return request;
}

void submit(rt_store *store, rt_store_request request)
{
    require(rt_store_submit(store, now_ns(), &request, 0) == RT_STORE_OK, "a request was refused");
}

uint32_t collect(rt_store *store, int timeout_ms, durations *waits)
{
    poll(&(struct pollfd){rt_store_descriptor(store), POLLIN, 0}, 1, timeout_ms);
    uint32_t count = 0;
    uint64_t sent_ns;
    for (rt_store_answer answer; rt_store_collect(store, &sent_ns, &answer);) {
        require(answer.status <= RT_STORE_CONFLICT, rt_store_status_text(answer.status));
        count += answer.verb != RT_STORE_SETTLE;
        if (waits)
            durations_add(waits, now_ns() - (int64_t)sent_ns);
    }
    return count;
}

/* A batch that makes one record for each player of a room. */
static rt_bytes ledger_batch(const rt_store_row *players)
{
    static rt_writer batch;
    static const uint8_t update[200];
    batch.bits = 0;
    for (uint32_t seat = 0; seat < ROOM_PLAYERS; seat++) {
        rt_write_entry_head(&batch, &(rt_entry){.kind = RT_ENTRY_UPDATE, .seat = seat});
        rt_write_blob(&batch, RT_BYTES_OF(update));
        rt_write_entry_head(&batch, &(rt_entry){.kind = RT_ENTRY_PLAYER, .seat = seat});
        rt_write_blob(&batch, rt_bytes_of_text(players[seat].player));
    }
    return rt_written(&batch);
}

void submit_typical(rt_store *store, const request_kind *kind, uint32_t player)
{
    static const uint8_t record[256];
    rt_store_verb verb = kind->verb;
    rt_store_row players[ROOM_PLAYERS] = {0};
    rt_store_request request = about(verb, player);
    bool rates = verb == RT_STORE_RATE || verb == RT_STORE_RATINGS;
    for (uint32_t i = 0; i < ROOM_PLAYERS && (rates || verb == RT_STORE_APPEND); i++) {
        rt_store_request other = about(verb, player + i);
        RT_SET_TEXT(players[i].player, other.player);
        players[i].team = players[i].placing = i;
    }
    request.rows = players;
    request.row_count = rates ? ROOM_PLAYERS : 0;
    request.value = verb == RT_STORE_APPEND  ? ledger_batch(players)
                    : verb == RT_STORE_WRITE ? RT_BYTES_OF(record)
                                             : (rt_bytes){0};
    request.board = (rt_leaderboard){.policy = RT_BOARD_LATEST, .span = kind->span};
    request.amount = 1 + rt_random_below(&chance, verb == RT_STORE_SPEND ? 10 : 10000000);
    request.rank = player;
    request.count = kind->rows;
    request.until_ms = verb == RT_STORE_CLAIM;
    if (verb == RT_STORE_EVENTS)
        request.player[0] = '\0';
    if (rt_store_verb_writes(verb))
        request.once = (rt_once){1, 0, receipts++};
    submit(store, request);
    if (request.once.room && receipts % SETTLE_EVERY == 0)
        submit(store, (rt_store_request){.verb = RT_STORE_SETTLE, .once = request.once});
}

void ask_many(rt_store *store, const request_kind *kind, uint32_t count, uint32_t among)
{
    for (uint32_t sent = 0, answered = 0; answered < count; answered += collect(store, -1, NULL))
        for (; sent < count && sent - answered < IN_FLIGHT; sent++)
            submit_typical(store, kind, among ? rt_random_below(&chance, among) : sent);
}
