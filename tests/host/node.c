#include "host/node.h"

#include "room/journal.h"

enum { MOST_RECORDINGS = 256 };

/* ---- Late memos ---- */

static struct {
    void (*tell)(void *context, uint32_t route, const rt_memo *memo);
    rt_queue queues[MOST_WORKERS + 1];
    uint8_t seeds[MOST_WORKERS + 1][RT_KEY_BYTES]; /* of the hosts that they are for */
} held;

static rt_queue *queue_for(uint32_t route)
{
    if (memcmp(held.seeds[route], world.sim->usher.seeds[route], RT_KEY_BYTES) != 0)
        rt_queue_clear(&held.queues[route]);
    memcpy(held.seeds[route], world.sim->usher.seeds[route], RT_KEY_BYTES);
    return &held.queues[route];
}

static void hold(void *context, uint32_t route, const rt_memo *memo)
{
    (void)context;
    rt_memo_push(queue_for(route), memo);
}

void hold_memos(void)
{
    held.tell = world.sim->lobby->desc.io.tell;
    world.sim->lobby->desc.io.tell = hold;
    for (EACH_ROUTE(route))
        rt_queue_clear(&held.queues[route]);
}

void pass_memos(uint32_t route)
{
    rt_queue *queue = queue_for(route);
    rt_memo memo;
    for (size_t size; (size = rt_memo_peek(queue, &memo)); rt_queue_drop(queue, size))
        held.tell(world.sim, route, &memo);
}

void release_memos(void)
{
    for (EACH_ROUTE(route))
        pass_memos(route);
    world.sim->lobby->desc.io.tell = held.tell;
}

/* ---- Rooms and seats ---- */

uint32_t seats_named(const char *name)
{
    uint32_t count = 0;
    for (EACH_ROUTE(route))
        for (rt_room *room = NULL;
             (room = rt_host_next_room(world.sim->workers[route].host, room));)
            for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
                count += strcmp(rt_seat_name(room, seat), name) == 0;
    return count;
}

void expect_true_listing(void)
{
    rt_lobby *lobby = world.sim->lobby;
    uint64_t rooms[MOST_WORKERS + 1] = {0};
    uint64_t weights_us[MOST_WORKERS + 1] = {0};
    rt_expire_bookings(lobby, RT_NEVER);
    EACH_ROOM(listed)
    {
        const rt_listing *listing = &listed->entry.listing;
        rt_room *room = rt_sim_room(world.sim, listing->id);
        require(room && listed->stage == RT_ROOM_RUNNING, "a listed room does not run");
        assert_int_equal(listed->edition->schema->hash, room->schema->hash);
        assert_int_equal(listing->players, rt_seat_count(room));
        assert_int_equal(listing->players, State_of(room)->joins - State_of(room)->leaves);
        assert_int_equal(listing->spectators, room->spectators);
        assert_int_equal(listing->locked, room->locked);
        assert_int_equal(listing->open[0], rt_room_free_seat(room, false) != RT_NO_SEAT);
        assert_int_equal(listed->coming[0] + listed->coming[1], 0);
        rooms[listed->route]++;
        weights_us[listed->route] += listed->weight_us;
    }
    for (EACH_ROUTE(route)) {
        assert_int_equal(world.sim->workers[route].host->rooms.count, rooms[route]);
        assert_int_equal(lobby->workers[route].rooms, rooms[route]);
        assert_int_equal(lobby->workers[route].weight_us, weights_us[route]);
    }
}

/* ---- Recordings ---- */

typedef struct recording {
    uint64_t room, events;
    rt_event_kind last;
    bool ended;
} recording;

static recording recordings[MOST_RECORDINGS];

static recording *recording_of(uint64_t room)
{
    recording *found = recordings;
    while (found->room && found->room != room)
        found++;
    require(found < recordings + MOST_RECORDINGS - 1, "too many recordings");
    found->room = room;
    return found;
}

static void take_segment(rt_sim *sim, const rt_memo *memo)
{
    (void)sim;
    recording *room = recording_of(memo->room);
    room->ended |= memo->kind == RT_MEMO_ENDED;
    if (memo->kind != RT_MEMO_SEGMENT)
        return;
    rt_image image;
    rt_checkpoint_head head;
    require(rt_image_read(memo->body, &image) && rt_checkpoint_read_head(image.checkpoint, &head),
            "a segment is damaged");
    assert_false(room->ended);
    assert_in_range(head.events, 0, room->events);
    rt_event last = {.kind = room->last};
    room->events = head.events + rt_journal_count(image.journal, &last);
    room->last = last.kind;
}

void follow_segments(void)
{
    memset(recordings, 0, sizeof recordings);
    rt_lobby_record_game(world.sim->lobby, 0);
    world.sim->archive = take_segment;
}

void expect_whole_recordings(void)
{
    rt_lobby_stop(world.sim->lobby, true);
    run_ms(0);
    assert_non_null(recordings[0].room);
    for (const recording *room = recordings; room->room; room++)
        assert_true(room->ended && room->last == RT_EVENT_CLOSE);
}
