/* Writing to owned entities: what arrives, what is refused, and what survives. */
#define RT_GAME_SYMBOL yard_game
#include "owned/table.h"

#include "client/core.h"

#include <math.h>
#include <stdio.h>

static const rt_conditions far = {.rtt_ms = 120};
static const rt_conditions rough = {100, 40, 10, 5};
static player *const ann = &players[0], *const bob = &players[1];

static bool allow_kart(rt_room *room, rt_seat from, const Kart *was, Kart *wanted)
{
    (void)from;
    if (!wanted)
        return false;
    if (!was)
        wanted->hp = 70;
    if (strcmp(wanted->name, "shout") == 0)
        RT_SET_TEXT(wanted->name, "SHOUT");
    if (strcmp(wanted->name, "rude") == 0)
        rt_reject(room, "be kind");
    return true;
}

static void on_plead(rt_room *room, rt_seat from, const Plead *plead)
{
    (void)plead;
    Kart_of(room, from)->x = 900;
}

static void tick(rt_room *room)
{
    RT_EACH(Kart, kart, room)
        kart->hp = 1 + (kart->hp + 1) % 100;
}

RT_GAME(.tick = tick, .on_Plead = on_plead, .allow_Kart = allow_kart)

static rt_host_stats counted(void)
{
    return sim->workers[rt_host_next_room(sim->workers[1].host, NULL) ? 1 : 2].board->stats;
}

/* Fails if the owner's picture is ever anything but what it wrote. */
static float drive(const player *owner, rt_id id, uint32_t ms)
{
    float x = Kart_seen(owner->client, id)->x;
    for (; ms > 0; ms -= 10) {
        Kart *kart = edit(owner, Kart_TYPE, id);
        require(kart && kart->x == x, "the owner was pulled back from %g", x);
        kart->x = x += 0.9F;
        run_ms(10);
    }
    return x;
}

static void assert_all_see(rt_id id, float x)
{
    assert_float_equal(Kart_get(the_room(), id)->x, x, 0.07);
    assert_float_equal(Kart_seen(ann->client, id)->x, x, 0.13);
    assert_float_equal(Kart_seen(bob->client, id)->x, x, 0.13);
}

TEST(an_assignment_reaches_the_others_and_its_echo_does_not_pull_the_owner_back)
{
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, &(Kart){.x = 10, .name = "Ann", .cards = {1, {7}}});
    assert_string_equal(Kart_seen(bob->client, id)->name, "Ann");
    assert_int_equal(Kart_seen(bob->client, id)->hp, 100);
    assert_int_equal(Kart_seen(bob->client, id)->cards.count, 0);
    assert_int_equal(Kart_mine(ann->client)->cards.items[0], 7);
    assert_null(edit(bob, Kart_TYPE, id));

    ann->sim->poll_us = bob->sim->poll_us = 5000;
    drive(ann, id, 500);
    float seen = Kart_seen(bob->client, id)->x;
    float x = 0;
    for (int i = 0; i < 100; i++) {
        x = drive(ann, id, 10);
        float step = Kart_seen(bob->client, id)->x - seen;
        require(step > 0.3 && step < 1.5, "a step of %g is not smooth", step);
        seen += step;
    }
    RT_SET_TEXT(Kart_edit(ann->client, Kart_mine(ann->client))->name, "Anne");
    run_ms(500);
    assert_all_see(id, x);
    assert_string_equal(Kart_seen(bob->client, id)->name, "Anne");
    assert_int_equal(ann->refusals + counted().stale_writes, 0);
}

TEST(the_last_write_arrives_on_a_rough_network)
{
    open_table(NULL, 2, rough);
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    for (int round = 0; round < 25; round++) {
        char name[8];
        snprintf(name, sizeof name, "%d", round);
        drive(ann, id, 100);
        RT_SET_TEXT(((Kart *)edit(ann, Kart_TYPE, id))->name, name);
        float x = drive(ann, id, 10 * (uint32_t)(round + 1));
        run_ms(1500);
        assert_all_see(id, x);
        assert_string_equal(Kart_seen(bob->client, id)->name, name);
    }
    assert_int_equal(ann->refusals, 0);
}

TEST(a_jump_beyond_the_top_speed_snaps_back_and_a_range_clamps)
{
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, &(Kart){.x = 50});
    ((Kart *)edit(ann, Kart_TYPE, id))->x = 500;
    run_ms(500);
    assert_all_see(id, 50);
    assert_string_equal(ann->detail, "a Kart moves at most 100 a second");
    assert_true(ann->refusals == 1 && counted().invalid_writes == 1);

    ((Kart *)edit(ann, Kart_TYPE, id))->x = -30;
    run_ms(500);
    assert_all_see(id, 0);
    for (int i = 0; i < 300; i++, run_ms(10))
        ((Kart *)edit(ann, Kart_TYPE, id))->x += 3;
    assert_true(Kart_get(the_room(), id)->x < 4 * 105);
}

typedef struct forgery {
    rt_id id;
    uint32_t sequence, term, place, code, bits;
} forgery;

static void forge(const player *sender, forgery write)
{
    rt_writer *out = &sender->client->encoded;
    unsigned place_bits = rt_bits_for(the_room()->pools[Kart_TYPE].type->record->leaf_count);
    out->bits = 0;
    rt_write_bits(out, RT_DEED_WRITE << 8, 16);
    rt_write_varint(out, write.sequence);
    rt_write_flag(out, true);
    rt_write_varint(out, write.id);
    rt_write_bits(out, write.term, 8);
    rt_write_bits(out, write.place, place_bits);
    rt_write_bits(out, write.code, write.bits);
    rt_write_bits(out, 0, place_bits + 1);
    rt_posts_put(sender->client, true, false, NULL);
    run_ms(200);
}

TEST(foreign_replayed_and_impossible_writes_are_refused_and_counted)
{
    enum { X = 1, X_BITS = 13, HP = 5, HP_BITS = 7 };
    open_table(NULL, 2, (rt_conditions){0});
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    forge(ann, (forgery){id, 1000, 0, X, 80, X_BITS});
    assert_true(Kart_get(the_room(), id)->x == 10);

    forge(bob, (forgery){id, 2000, 0, X, 88, X_BITS});
    assert_true(counted().foreign_writes == 1 && bob->refusals == 1);
    forge(ann, (forgery){id, 1000, 0, X, 88, X_BITS});
    forge(ann, (forgery){id, 999, 0, X, 88, X_BITS});
    forge(ann, (forgery){id, 1001, 9, X, 88, X_BITS});
    assert_int_equal(counted().stale_writes, 3);
    forge(ann, (forgery){id, 1002, 0, X, 8191, X_BITS});
    forge(ann, (forgery){id, 1003, 1, HP, 5, HP_BITS});
    assert_true(counted().invalid_writes == 2 && ann->reason == RT_REASON_MALFORMED);
    assert_all_see(id, 10);
    assert_int_equal(Kart_get(the_room(), id)->hp, 100);

    assert_false(is_done(bob, rt_client_despawn(bob->client, id, NULL)));
    assert_false(is_done(bob, rt_client_give(bob->client, id, 1, NULL)));
    assert_false(spawn(bob, Drone_TYPE, NULL));
    assert_int_equal(counted().foreign_writes, 4);
    assert_false(spawn(ann, Kart_TYPE, NULL));
    assert_string_equal(ann->detail, "a seat owns at most 1 of Kart");
    assert_int_equal(rt_client_spawn(ann->client, Rock_TYPE, NULL, NULL), RT_ERROR_INVALID);
    const player *watcher = seat_player(2, (rt_client_desc){.spectate = true});
    assert_int_equal(Crate_create(watcher->client, NULL, NULL), RT_ERROR_INVALID);
    forge(watcher, (forgery){id, 3000, 2, X, 88, X_BITS});
    assert_string_equal(watcher->detail, "spectators cannot send messages");
}

TEST(a_flood_is_refused_and_play_goes_on)
{
    open_table(NULL, 2, (rt_conditions){0});
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    for (int i = 0; i < 8000 && ann->reason != RT_REASON_TOO_FREQUENT; i += 100, run_ms(1))
        for (int k = 0; k < 100; k++)
            rt_client_take(ann->client, id, NULL);
    run_ms(2000);
    assert_true(counted().refused_messages > 0);
    assert_true(spawn(bob, Kart_TYPE, NULL));
}

TEST(rules_veto_amend_and_overrule)
{
    open_table(&yard_game, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, &(Kart){.name = "Ann"});
    int32_t hp = Kart_mine(ann->client)->hp;
    float x = drive(ann, id, 500);
    assert_int_not_equal(Kart_mine(ann->client)->hp, hp);
    run_ms(300);

    RT_SET_TEXT(((Kart *)edit(ann, Kart_TYPE, id))->name, "rude");
    run_ms(500);
    assert_string_equal(Kart_mine(ann->client)->name, "Ann");
    assert_string_equal(ann->detail, "be kind");
    assert_int_equal(counted().vetoed_writes, 1);
    RT_SET_TEXT(((Kart *)edit(ann, Kart_TYPE, id))->name, "shout");
    run_ms(500);
    assert_string_equal(Kart_mine(ann->client)->name, "SHOUT");
    assert_false(is_done(ann, rt_client_despawn(ann->client, id, NULL)));
    assert_all_see(id, x);

    Plead_post(ann->client, &(Plead){0});
    for (int i = 0; i < 50; i++, run_ms(10))
        ((Kart *)edit(ann, Kart_TYPE, id))->x += 0.5F;
    run_ms(500);
    assert_true(Kart_mine(ann->client)->x > 900);
    assert_all_see(id, Kart_mine(ann->client)->x);
}

TEST(the_owner_drives_on_through_a_crash_a_move_and_a_reload)
{
    static rt_game wider = {.abi = RT_GAME_ABI,
                            .schema = "message Added from client {}\n" YARD_SCHEMA};
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    uint64_t room = rt_client_room(ann->client);
    drive(ann, id, 300);
    rt_sim_crash(sim, rt_host_room(sim->workers[1].host, room) ? 1 : 2);
    drive(ann, id, 1500);
    rt_sim_move(sim, room, rt_host_room(sim->workers[1].host, room) ? 2 : 1);
    drive(ann, id, 1500);
    assert_int_equal(rt_sim_add_game(sim, &wider, NULL), RT_OK);
    rt_sim_reload(sim, "yard");
    float x = drive(ann, id, 1500);
    run_ms(500);
    assert_all_see(id, x);
    rt_client_stats stats = rt_client_get_stats(ann->client);
    assert_true(stats.resumes == 3 && stats.reloads == 1 && ann->refusals == 0);
    assert_int_equal(rt_client_host(bob->client), 0);
}

static void reset_all(rt_room *room)
{
    RT_EACH(Kart, kart, room)
        kart->x = 900;
    State_of(room)->round = 9;
}

TEST(rules_that_come_to_a_room_without_any_overrule_from_their_first_tick)
{
    static const Rules resetting = {.tick = reset_all};
    static const rt_game ruled = {RT_GAME_ABI, YARD_SCHEMA, .rules = &resetting};
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    drive(ann, id, 300);
    run_ms(500);
    assert_int_equal(rt_sim_add_game(sim, &ruled, NULL), RT_OK);
    rt_sim_reload(sim, "yard");
    run_ms(2000);
    assert_all_see(id, 900);
    assert_int_equal(((const State *)rt_client_state(ann->client))->round, 9);
}

TEST(after_a_rollback_or_a_change_of_client_the_room_has_the_last_word)
{
    open_table(NULL, 2, far);
    rt_id id = spawn(ann, Kart_TYPE, NULL);
    drive(ann, id, 2500);
    rt_sim_restart(sim, true);
    run_ms(3000);
    assert_int_equal(rt_client_get_stats(ann->client).rollbacks, 1);
    assert_all_see(id, Kart_get(the_room(), id)->x);
    float x = drive(ann, id, 300);
    run_ms(500);
    assert_all_see(id, x);

    char ticket[RT_TICKET_TEXT_BYTES];
    RT_SET_TEXT(ticket, rt_client_ticket(ann->client));
    rt_sim_client *old = ann->sim;
    seat_player(0, (rt_client_desc){.ticket = ticket});
    rt_sim_destroy_client(old);
    x = drive(ann, id, 100);
    run_ms(500);
    assert_all_see(id, x);
}

TEST(every_one_of_a_swarm_moves_while_all_do)
{
    static const rt_game swarm = {
        .abi = RT_GAME_ABI,
        .schema = "game swarm\nentity Bee max 12000 owned { x: float 0..9999 step 1 smooth }"};
    typedef struct bee {
        rt_entity entity;
        float x;
    } bee;
    open_table(&swarm, 1, (rt_conditions){.rtt_ms = 10});
    for (int i = 0; i < 12000; i++)
        rt_spawn(the_room(), 0, 0);
    rt_room_checkpoint(the_room());
    run_ms(700);
    for (int round = 0; round < 10; round++, run_ms(33))
        for (const bee *each = NULL; (each = rt_client_next(ann->client, 0, each));)
            ((bee *)rt_client_edit(ann->client, each))->x++;
    for (const bee *each = NULL; (each = rt_next(the_room(), 0, each));)
        assert_true(each->x > 0);
}

TEST(a_room_without_a_tick_takes_writes_and_moves_the_role)
{
    static const rt_game board = {
        .abi = RT_GAME_ABI,
        .schema = "game board\ntick none\nentity Pawn max 4 owned { at: int 0..63 }"};
    typedef struct pawn {
        rt_entity entity;
        int32_t at;
    } pawn;
    open_table(&board, 2, far);
    rt_id id = spawn(bob, 0, NULL);
    ((pawn *)edit(bob, 0, id))->at = 12;
    rt_client_set_hidden(ann->client, true);
    run_ms(300);
    assert_int_equal(((const pawn *)rt_client_get(ann->client, 0, id))->at, 12);
    run_ms(3500);
    assert_int_equal(rt_client_host(ann->client), 1);
}

int main(void)
{
#define CASE(name) cmocka_unit_test_teardown(name, close_table)
    const struct CMUnitTest tests[] = {
        CASE(an_assignment_reaches_the_others_and_its_echo_does_not_pull_the_owner_back),
        CASE(the_last_write_arrives_on_a_rough_network),
        CASE(a_jump_beyond_the_top_speed_snaps_back_and_a_range_clamps),
        CASE(foreign_replayed_and_impossible_writes_are_refused_and_counted),
        CASE(a_flood_is_refused_and_play_goes_on),
        CASE(rules_veto_amend_and_overrule),
        CASE(the_owner_drives_on_through_a_crash_a_move_and_a_reload),
        CASE(rules_that_come_to_a_room_without_any_overrule_from_their_first_tick),
        CASE(after_a_rollback_or_a_change_of_client_the_room_has_the_last_word),
        CASE(every_one_of_a_swarm_moves_while_all_do),
        CASE(a_room_without_a_tick_takes_writes_and_moves_the_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
