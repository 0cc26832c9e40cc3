/* One request at a time. */
#ifndef RT_TESTS_STORE_ASKING_H
#define RT_TESTS_STORE_ASKING_H

#include "base/testing.h"
#include "store/store.h"

#include <poll.h>
#include <stdio.h>

#define REQUEST(which, ...) \
    ((rt_store_request){.verb = RT_STORE_##which, .game = "dots", __VA_ARGS__})

static inline rt_store *open_store(rt_store_desc desc)
{
    rt_error error;
    rt_store *store = rt_store_open(&desc, &error);
    require(store, "%s", error.text);
    return store;
}

static inline bool is_readable(const rt_store *store, int wait_ms)
{
    return poll(&(struct pollfd){rt_store_descriptor(store), POLLIN, 0}, 1, wait_ms) == 1;
}

static inline rt_store_answer await(rt_store *store, uint64_t tag)
{
    rt_store_answer answer;
    uint64_t got = 0;
    require(rt_store_descriptor(store) < 0 || is_readable(store, 60000), "no answer came");
    require(rt_store_collect(store, &got, &answer), "a readable store has an answer");
    assert_int_equal(got, tag);
    return answer;
}

static inline void submit(rt_store *store, uint64_t tag, rt_store_request request)
{
    assert_int_equal(rt_store_submit(store, tag, &request, 0), RT_STORE_OK);
}

static inline rt_store_answer ask_at(rt_store *store, uint64_t unix_ms, rt_store_request request)
{
    rt_store_status status = rt_store_submit(store, 7, &request, unix_ms);
    static const rt_store_row none[RT_MAX_PAGE_ROWS];
    return status == RT_STORE_OK ? await(store, 7)
                                 : (rt_store_answer){.status = status, .rows = none};
}

static inline rt_store_answer ask(rt_store *store, rt_store_request request)
{
    return ask_at(store, 0, request);
}

/* Gives how many boards went. */
static inline uint64_t prune(rt_store *store, int64_t days, uint64_t unix_ms)
{
    uint64_t dropped = 0;
    for (rt_store_answer answer = {.amount = 1}; answer.amount; dropped += answer.total)
        answer = ask_at(store, unix_ms, REQUEST(PRUNE, .amount = days));
    return dropped;
}

static inline rt_notary *test_notary(void)
{
    static rt_notary notary;
    static rt_key_pair key;
    if (!key.secret[1]) {
        rt_key_pair_init(&key, (const uint8_t[RT_KEY_BYTES]){0, 1});
        rt_notary_init(&notary, &key);
    }
    return &notary;
}

static inline rt_store *open_node(const rt_redis_address *redis, const char *node)
{
    return open_store((rt_store_desc){
        .redis = redis, .node = node, .notary = test_notary(), .lock_wait_ms = 60000});
}

/* One that makes a record each for the players p0, p1 and so on. */
static inline rt_bytes make_batch(rt_writer *out, uint32_t players)
{
    out->bits = 0;
    for (uint32_t seat = 0; seat < players; seat++) {
        char player[16];
        snprintf(player, sizeof player, "p%u", seat);
        rt_write_entry_head(out, &(rt_entry){RT_ENTRY_UPDATE, seat, 1});
        rt_write_blob(out, rt_bytes_of_text("x"));
        rt_write_entry_head(out, &(rt_entry){RT_ENTRY_PLAYER, seat, 1});
        rt_write_blob(out, rt_bytes_of_text(player));
    }
    return rt_written(out);
}

#endif
