/* Fog with real clients on virtual time: readying up, loading, and what each is sent. */
#include "table.h"

#include "server/sim.h"

enum { TICK_US = 33334, SECOND_US = 1000000 };

typedef struct Guest {
    rt_client *client;
    Manifest manifest;
    int32_t manifests, refusals, sounds;
    uint64_t hash; /* of every byte that the server has sent */
} Guest;

static void take_message(rt_client *client, uint32_t type, const void *message)
{
    Guest *guest = rt_client_user(client);
    guest->sounds += type == Sound_TYPE;
    if (type != Manifest_TYPE)
        return;
    guest->manifest = *(const Manifest *)message;
    guest->manifests++;
    const Lobby *lobby = rt_client_next(client, Lobby_TYPE, NULL);
    Loaded_post(client, &(Loaded){lobby->round});
}

static void take_refusal(rt_client *client, uint32_t number, rt_reason reason, const char *detail)
{
    (void)number, (void)reason, (void)detail;
    ((Guest *)rt_client_user(client))->refusals++;
}

static bool note_bytes(rt_sim_client *client, bool to_server, rt_bytes bytes)
{
    Guest *guest = client->client ? rt_client_user(client->client) : NULL;
    for (size_t i = 0; guest && !to_server && i < bytes.size; i++)
        guest->hash = rt_mix(guest->hash + bytes.data[i] + 1);
    return true;
}

static rt_sim *open_sim(void)
{
    rt_sim *sim = rt_sim_create(&(rt_sim_desc){.seed = 1});
    rt_error error;
    require(rt_sim_add_game(sim, &rt_this_game, &error) == RT_OK, "%s", error.text);
    sim->filter = note_bytes;
    return sim;
}

static rt_room *only_room(rt_sim *sim)
{
    return rt_host_next_room(sim->host, NULL);
}

static rt_client *enter(rt_sim *sim, Guest *guest, rt_client_desc desc)
{
    desc.schema = FOG_SCHEMA;
    desc.rules = &rt_this_game;
    desc.transport = RT_TRANSPORT_WEBSOCKET;
    desc.on = (rt_client_callbacks){.message = take_message, .refusal = take_refusal};
    desc.user = guest;
    rt_error error;
    rt_sim_client *joined = rt_sim_connect(sim, &desc, &error);
    require(joined, "%s", error.text);
    joined->poll_us = 16000;
    rt_sim_run(sim, 2 * SECOND_US);
    return guest->client = joined->client;
}

static const Lobby *lobby_seen(const Guest *guest)
{
    return rt_client_next(guest->client, Lobby_TYPE, NULL);
}

/* Five people, of whom the first is the killer. */
static rt_sim *gather(Guest *guests, uint32_t rtt_ms)
{
    rt_sim *sim = open_sim();
    for (int32_t i = 0; i < Figure_MAX; i++)
        enter(sim, &guests[i],
              (rt_client_desc){.roles = i ? "survivor" : "killer", .conditions.rtt_ms = rtt_ms});
    return sim;
}

static void ready_all(Guest *guests)
{
    for (int32_t i = 0; i < Figure_MAX; i++)
        Ready_post(guests[i].client, &(Ready){true});
}

static rt_sim *gather_and_start(Guest *guests, uint32_t rtt_ms)
{
    rt_sim *sim = gather(guests, rtt_ms);
    ready_all(guests);
    rt_sim_run(sim, 6 * SECOND_US);
    assert_int_equal(rt_room_stage_of(only_room(sim)), RT_STAGE_PLAYING);
    return sim;
}

static Figure *figure_of(rt_sim *sim, const Guest *guest)
{
    return Figure_of(only_room(sim), rt_client_seat(guest->client));
}

/* ---- The lobby and the start ---- */

TEST(at_150_ms_all_five_play_from_the_same_tick_within_5_5_s_of_the_last_ready)
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather(guests, 150);
    assert_int_equal(guests[0].manifests + (int32_t)Prop_count(only_room(sim)), 0);
    ready_all(guests);
    uint64_t ready_us = sim->now_us;
    for (Guest *guest = guests; guest < guests + Figure_MAX; guest++) {
        while (lobby_seen(guest)->stage != Stage_playing && sim->now_us - ready_us < 6 * SECOND_US)
            rt_sim_run(sim, 1000);
        assert_int_equal(guest->manifests, 1);
        assert_int_equal(lobby_seen(guest)->start_tick, lobby_seen(guests)->start_tick);
        assert_true(Figure_mine(guest->client)->speed_percent >= 100);
    }
    print_message("all play %.3f s after the last ready\n", (double)(sim->now_us - ready_us) / 1e6);
    assert_in_range(sim->now_us - ready_us, 5 * SECOND_US, 5500000);
    rt_sim_destroy(sim);
}

TEST(load_outs_must_suit_the_side_and_lock_with_the_countdown)
{
    Guest guest = {0};
    rt_sim *sim = open_sim();
    rt_client *client = enter(sim, &guest, (rt_client_desc){.roles = "survivor"});
    const Loadout wrong[] = {
        {.character = Character_ferryman},    {.perks = {1, {Perk_blight}}},
        {.perks = {2, {Perk_eel, Perk_eel}}}, {.addons = {1, {Addon_soot}}},
        {.offering = Offering_iron_nail},
    };
    Choose_post(client, &(Choose){{.character = Character_courier, .item = Item_key}});
    for (size_t i = 0; i < RT_LENGTH(wrong); i++)
        Choose_post(client, &(Choose){wrong[i]});
    Ready_post(client, &(Ready){true});
    rt_sim_run(sim, SECOND_US);
    Choose_post(client, &(Choose){{.character = Character_tinker}});
    Swap_post(client, &(Swap){0});
    rt_sim_run(sim, SECOND_US);
    assert_int_equal(guest.refusals, RT_LENGTH(wrong) + 2);
    assert_int_equal(Figure_mine(client)->character, Character_courier);
    assert_int_equal(Figure_mine(client)->item, Item_key);

    Ready_post(client, &(Ready){false});
    Swap_post(client, &(Swap){0});
    Ready_post(client, &(Ready){true});
    rt_sim_run(sim, SECOND_US);
    assert_int_equal(guest.manifests, 2);
    assert_int_equal(guest.manifest.number, 0);
    assert_null(fault_of_loadout(&Member_mine(client)->loadout, KILLERS));
    assert_int_equal(Figure_count(only_room(sim)), 5);
    rt_sim_destroy(sim);
}

TEST(other_content_is_outdated_and_spectators_need_the_option)
{
    Guest guests[5] = {0};
    rt_sim *sim = open_sim();
    rt_client *stale = enter(sim, &guests[0], (rt_client_desc){.content = "0123456789abcdef"});
    assert_int_equal(rt_client_reason(stale, NULL), RT_REASON_OUTDATED);
    for (int32_t i = 0; i < 2; i++) {
        const char *options = i ? "watchable=true" : "watchable=false";
        rt_client *player = enter(sim, &guests[1 + i], (rt_client_desc){.options = options});
        Ready_post(player, &(Ready){true});
        rt_client *watcher =
            enter(sim, &guests[3 + i],
                  (rt_client_desc){.room = rt_client_room(player), .spectate = true});
        assert_int_equal(rt_client_reason(watcher, NULL), i ? RT_REASON_NONE : RT_REASON_REJECTED);
    }
    assert_int_equal(guests[4].manifest.number, -1);
    rt_sim_destroy(sim);
}

TEST(a_bot_takes_over_the_figure_of_one_who_leaves)
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather_and_start(guests, 0);
    const Figure *left[] = {figure_of(sim, &guests[0]), figure_of(sim, &guests[2])};
    rt_client_leave(guests[0].client);
    rt_client_leave(guests[2].client);
    rt_sim_run(sim, 2 * SECOND_US);
    for (size_t i = 0; i < RT_LENGTH(left); i++) {
        assert_true(rt_is_bot(only_room(sim), left[i]->owner));
        assert_int_equal(rt_team(only_room(sim), left[i]->owner), i ? SURVIVORS : KILLERS);
        assert_true(distance(point_of(left[i]), centre_of(left[i]->spawn)) > 1);
    }
    rt_sim_destroy(sim);
}

TEST(at_150_ms_a_run_along_walls_and_a_vault_are_predicted_without_a_correction)
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather_and_start(guests, 150);
    rt_client *client = guests[1].client;
    const Prop *window = find_prop(only_room(sim), Kind_window);
    const Figure *real = place_by(only_room(sim), rt_client_seat(client), window);
    rt_sim_run(sim, SECOND_US);
    uint32_t corrections = rt_client_get_stats(client).corrections;
    rt_client_input(client, &(Input){.act = true});
    rt_sim_run(sim, 2 * TICK_US);
    assert_true(Figure_mine(client)->vault > 0 && real->vault == 0);
    for (int32_t i = 0; i < 6; i++) {
        rt_client_input(client, &(Input){.moves = true, .run = true, .heading = (float)i * 0.9F});
        rt_sim_run(sim, 3 * SECOND_US);
    }
    assert_int_equal(real->health, Health_healthy);
    assert_int_equal(rt_client_get_stats(client).corrections, corrections);
    rt_sim_destroy(sim);
}

/* ---- Secrets ---- */

/* Each changes something on the server that one side must not learn. */
static void change_survivors_secrets(rt_room *room)
{
    RT_EACH(Member, member, room)
        if (member->team == SURVIVORS)
            member->loadout = (Loadout){.item = Item_torch, .perks = {1, {Perk_eel}}};
    Figure *hider = figure_numbered(room, 1);
    hold_for(hider, Hold_hidden, 0);
    put_at(room, hider, place_of(find_prop(room, Kind_locker)));
    find_prop(room, Kind_locker)->occupant = hider->id;
    put_at(room, figure_numbered(room, 2), on_the_lane(40));
    figure_numbered(room, 3)->health = Health_injured;
    find_prop(room, Kind_hatch)->spot = State_of(room)->basement;
}

static void change_killers_secrets(rt_room *room)
{
    RT_EACH(Member, member, room)
        if (member->team == KILLERS)
            member->loadout = (Loadout){.character = Character_ferryman, .perks = {1, {Perk_hush}}};
    put_at(room, figure_numbered(room, 0), centre_of((Cell){65, 35}));
    State_of(room)->obsession = State_of(room)->obsession % 4 + 1;
    find_prop(room, Kind_hatch)->spot = State_of(room)->basement;
    RT_EACH(Prop, prop, room) {
        prop->spot.y = prop->kind > Kind_hatch ? 3 : prop->spot.y;
        prop->modifiers.count = 1;
        prop->modifiers.items[0] = Perk_creak;
    }
}

static void change_something_in_sight(rt_room *room)
{
    find_prop(room, Kind_locker)->progress = 50;
}

/* The guest stands before a locker, far from the others, and is briefed again after the change. */
static uint64_t hash_of_bytes_sent(int32_t who, void (*change)(rt_room *room))
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather_and_start(guests, 0);
    rt_room *room = only_room(sim);
    rt_seat seat = rt_client_seat(guests[who].client);
    RT_EACH_SEAT(other, room)
        place(room, other, centre_of((Cell){65, 65}));
    place_by(room, seat, find_prop(room, Kind_locker));
    rt_sim_run(sim, SECOND_US);
    guests[who].hash = 0;
    if (change)
        change(room);
    room->rules->room.brief(room, seat);
    rt_sim_run(sim, 2 * SECOND_US);
    assert_int_equal(guests[who].manifests, 2);
    rt_sim_destroy(sim);
    return guests[who].hash;
}

TEST(secrets_change_no_byte_that_the_other_side_is_sent)
{
    uint64_t killers = hash_of_bytes_sent(0, NULL);
    assert_int_equal(hash_of_bytes_sent(0, change_survivors_secrets), killers);
    assert_int_not_equal(hash_of_bytes_sent(0, change_something_in_sight), killers);
    assert_int_equal(hash_of_bytes_sent(1, change_killers_secrets), hash_of_bytes_sent(1, NULL));
}

static int32_t props_seen(const Guest *guest, Kind kind)
{
    int32_t count = 0;
    RT_EACH_SEEN(Prop, prop, guest->client)
        count += prop->kind == kind;
    return count;
}

TEST(during_the_countdown_a_client_has_its_own_figure_and_nothing_hidden)
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather(guests, 0);
    ready_all(guests);
    rt_sim_run(sim, SECOND_US);
    for (const Guest *guest = guests; guest < guests + Figure_MAX; guest++) {
        const Manifest *manifest = &guest->manifest;
        assert_int_equal(manifest->obsession > 0, guest == guests);
        for (uint32_t i = 0; i < manifest->layout.placements.count; i++)
            assert_true(manifest->layout.placements.items[i].kind < Kind_hatch);
        assert_null(rt_client_next(guest->client, Prop_TYPE, NULL));
        RT_EACH_SEEN(Figure, figure, guest->client)
            assert_int_equal(figure->owner, rt_client_seat(guest->client));
        RT_EACH_SEEN(Member, member, guest->client)
            assert_int_equal(member->loadout.perks.count,
                             member->team == Member_mine(guest->client)->team ? 4 : 0);
    }
    rt_sim_destroy(sim);
}

TEST(figures_snares_tracks_and_sounds_reach_those_who_perceive_them)
{
    Guest guests[Figure_MAX] = {0};
    rt_sim *sim = gather_and_start(guests, 0);
    rt_room *room = only_room(sim);
    RT_EACH(Figure, figure, room) {
        figure->loadout = (Loadout){.character = figure->character};
        place(room, figure->owner, centre_of((Cell){65, 65}));
    }
    Figure *killer = place(room, rt_client_seat(guests[0].client), on_the_lane(20));
    Figure *survivor = place(room, rt_client_seat(guests[1].client), on_the_lane(10));
    const Prop *snare = add_prop(room, Kind_snare,
                                 (Spot){cell_at(on_the_lane(19)).x, cell_at(on_the_lane(19)).y, 0});
    rt_sim_run(sim, SECOND_US / 2);
    assert_non_null(Figure_seen(guests[1].client, killer->id));
    assert_null(Figure_seen(guests[0].client, survivor->id)); /* it is behind the killer */
    assert_null(Figure_seen(guests[2].client, survivor->id));
    assert_null(Prop_seen(guests[1].client, snare->id));

    rt_client_input(guests[0].client, &(Input){.aim = RT_PI});
    rt_client_input(guests[1].client, &(Input){.moves = true, .run = true});
    rt_sim_run(sim, 17 * SECOND_US / 10);
    assert_non_null(Figure_seen(guests[0].client, survivor->id));
    assert_non_null(Prop_seen(guests[1].client, snare->id));
    assert_non_null(rt_client_next(guests[0].client, Track_TYPE, NULL));
    assert_null(rt_client_next(guests[1].client, Track_TYPE, NULL));
    assert_int_equal(props_seen(&guests[0], Kind_hatch), 0);

    int32_t heard[] = {guests[0].sounds, guests[2].sounds};
    rt_sim_run(sim, SECOND_US);
    assert_int_equal(survivor->hold, Hold_snared);
    assert_true(guests[0].sounds > heard[0]);
    assert_int_equal(guests[2].sounds, heard[1]);
    rt_sim_destroy(sim);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_150_ms_all_five_play_from_the_same_tick_within_5_5_s_of_the_last_ready),
        cmocka_unit_test(load_outs_must_suit_the_side_and_lock_with_the_countdown),
        cmocka_unit_test(other_content_is_outdated_and_spectators_need_the_option),
        cmocka_unit_test(a_bot_takes_over_the_figure_of_one_who_leaves),
        cmocka_unit_test(
            at_150_ms_a_run_along_walls_and_a_vault_are_predicted_without_a_correction),
        cmocka_unit_test(secrets_change_no_byte_that_the_other_side_is_sent),
        cmocka_unit_test(during_the_countdown_a_client_has_its_own_figure_and_nothing_hidden),
        cmocka_unit_test(figures_snares_tracks_and_sounds_reach_those_who_perceive_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
