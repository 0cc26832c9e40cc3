/* Which entities a seat sees. */
#include "field.h"
#include "room/parts.h"
#include "sync/mutate.h"
#include "sync/stage.h"

#include <math.h>

enum { PLAYERS = 3, CROWD = 150 };

/* What `enter_` and `exit_` have said is in view, by seat, type and slot. */
static rt_id announced[STAGE_SEATS][2][Walker_MAX];

static rt_id *announcement(const rt_room *room, rt_seat seat, rt_id id)
{
    uint32_t type;
    uint32_t slot;
    require(rt_split_id(room->schema, id, &type, &slot), "%u is no id", id);
    return &announced[seat][type][slot];
}

static void on_enter(rt_room *room, rt_seat seat, rt_id id)
{
    assert_int_equal(*announcement(room, seat, id), 0);
    assert_true(rt_sees(room, seat, id));
    *announcement(room, seat, id) = id;
}

static void on_leave_view(rt_room *room, rt_seat seat, rt_id id)
{
    assert_int_equal(*announcement(room, seat, id), id);
    assert_false(rt_sees(room, seat, id));
    *announcement(room, seat, id) = 0;
}

static bool sees(rt_room *room, rt_seat seat, const Walker *walker)
{
    (void)room, (void)seat;
    return !walker->sneaks;
}

static stage *open_field(const char *view)
{
    static const Rules rules = {.sees_Walker = sees,
                                .enter_Walker = on_enter,
                                .exit_Walker = on_leave_view,
                                .enter_Flyer = on_enter,
                                .exit_Flyer = on_leave_view};
    memset(announced, 0, sizeof announced);
    stage *on = stage_open(edited(FIELD_SCHEMA, "radius 100", view), &rules);
    for (int i = 0; i < PLAYERS; i++)
        admit(on->room, "", false);
    return on;
}

static Walker *walker_at(stage *on, rt_seat owner, float x, float y)
{
    Walker *walker = Walker_spawn(on->room, owner);
    walker->x = x;
    walker->y = y;
    return walker;
}

/* ---- Against a search of everything ---- */

typedef struct view_model {
    const char *view;
    float radius, side, height;
    bool lacks_link;
} view_model;

static const rt_point link_from = {10, 10, 10};
static const rt_point link_to = {-200, 200, -100};

static bool zones_within(view_model model, rt_point a, rt_point b, bool deep, float reach)
{
    return fabsf(floorf(a.x / model.side) - floorf(b.x / model.side)) <= reach &&
           fabsf(floorf(a.y / model.side) - floorf(b.y / model.side)) <= reach &&
           (!deep || model.height == 0 ||
            fabsf(floorf(a.z / model.height) - floorf(b.z / model.height)) <= reach);
}

static bool is_near(view_model model, rt_point eye, rt_point at, bool deep, bool was_seen)
{
    if (model.radius == 0)
        return zones_within(model, eye, at, deep, 1) ||
               (!model.lacks_link && zones_within(model, eye, link_from, true, 0) &&
                zones_within(model, link_to, at, deep, 0));
    float distance = hypotf(hypotf(eye.x - at.x, eye.y - at.y), deep ? eye.z - at.z : 0);
    return distance <= model.radius * (was_seen ? 1.1 : 1);
}

/* Whole numbers put many on the very edge of a zone. */
static void wander(float *part, uint64_t *random)
{
    *part = one_in(random, 30) ? (float)rt_random_below(random, 500) - 250
                               : *part + (float)rt_random_below(random, 21) - 10;
}

static void stir(rt_room *room, uint64_t *random)
{
    while (Walker_count(room) < CROWD)
        Walker_spawn(room, one_in(random, 30) ? 1 : RT_NO_SEAT);
    while (Flyer_count(room) < CROWD)
        Flyer_spawn(room, RT_NO_SEAT);
    RT_EACH(Walker, walker, room) {
        wander(&walker->x, random);
        wander(&walker->y, random);
        walker->sneaks ^= one_in(random, 20);
        rt_despawn(room, one_in(random, 25) ? walker : NULL);
    }
    RT_EACH(Flyer, flyer, room) {
        wander(&flyer->x, random);
        wander(&flyer->y, random);
        wander(&flyer->z, random);
    }
}

static uint32_t check_seat(stage *on, view_model model, rt_seat seat, rt_point eye,
                           rt_id before[2][Walker_MAX])
{
    rt_room *room = on->room;
    uint32_t seen = 0;
    for (uint32_t type = Walker_TYPE; type <= Flyer_TYPE; type++)
        for (const rt_entity *entity = NULL; (entity = rt_next(room, type, entity));) {
            const Walker *walker = type == Walker_TYPE ? (const Walker *)entity : NULL;
            const Flyer *flyer = (const Flyer *)entity;
            rt_point at = walker ? (rt_point){walker->x, walker->y, 0}
                                 : (rt_point){flyer->x, flyer->y, flyer->z};
            uint32_t slot = rt_slot_of(room->schema, room->pools[type].type, entity->id);
            bool expected = entity->owner == seat ||
                            (is_near(model, eye, at, !walker, before[type][slot] == entity->id) &&
                             !(walker && walker->sneaks));
            assert_int_equal(rt_sees(room, seat, entity->id), expected);
            assert_int_equal(announced[seat][type][slot], expected ? entity->id : 0);
            seen += expected;
        }
    check_mirror(on, seat, true, NULL);
    return seen;
}

static void follow_model(view_model model)
{
    static rt_id before[STAGE_SEATS][2][Walker_MAX];
    stage *on = open_field(model.view);
    if (model.radius == 0)
        assert_true(rt_link_zones(on->room, link_from, link_to));
    rt_point eyes[PLAYERS] = {link_from};
    uint64_t random = 1;
    uint32_t seen = 0;
    for (int tick = 0; tick < 120; tick++) {
        stir(on->room, &random);
        for (rt_seat seat = 0; seat < PLAYERS; seat++) {
            for (int part = 0; seat > 0 && part < 3; part++)
                wander(part == 0   ? &eyes[seat].x
                       : part == 1 ? &eyes[seat].y
                                   : &eyes[seat].z,
                       &random);
            rt_look_from(on->room, seat, eyes[seat]);
        }
        memcpy(before, announced, sizeof before);
        stage_step(on);
        for (rt_seat seat = 0; seat < PLAYERS; seat++)
            seen += check_seat(on, model, seat, eyes[seat], before[seat]);
    }
    assert_in_range(seen / 120 / PLAYERS, 10, CROWD);
    stage_close(on);
}

TEST(a_radius_in_two_and_three_dimensions_sees_what_a_full_search_does)
{
    follow_model((view_model){"radius 99.5", 99.5F, 0, 0, false});
}

TEST(linked_zones_in_two_and_three_dimensions_see_what_a_full_search_does)
{
    follow_model((view_model){"zones 64 by 64", 0, 64, 0, false});
    follow_model((view_model){"zones 64 by 64 by 32", 0, 64, 32, false});
}

/* One small change to the flyers, an eye or the links. */
static void nudge(stage *on, rt_point eyes[PLAYERS], bool *is_linked, uint64_t *random)
{
    rt_room *room = on->room;
    rt_seat seat = (rt_seat)rt_random_below(random, PLAYERS);
    rt_point places[] = {link_from, link_to, eyes[seat], {70, 10, 40}, {140, 10, 10}, {400, 0, 0}};
    rt_point place = places[rt_random_below(random, RT_LENGTH(places))];
    Flyer *flyer = NULL;
    for (uint32_t steps = rt_random_below(random, 8); steps > 0; steps--)
        flyer = rt_next(room, Flyer_TYPE, flyer);
    uint32_t change = rt_random_below(random, 8);
    if (change == 0) {
        rt_look_from(room, seat, eyes[seat] = place);
    } else if (change == 1 && one_in(random, 40)) {
        *is_linked = rt_link_zones(room, link_from, link_to);
    } else if (change == 2 && flyer) {
        flyer->owner = flyer->owner == seat ? RT_NO_SEAT : seat;
    } else if (change == 3 && flyer) {
        place = (rt_point){flyer->x, flyer->y, flyer->z};
        rt_despawn(room, flyer);
        flyer = one_in(random, 2) ? Flyer_spawn(room, RT_NO_SEAT) : NULL;
    } else if (Flyer_count(room) < 6) {
        flyer = Flyer_spawn(room, one_in(random, 4) ? seat : RT_NO_SEAT);
    }
    if (flyer && change > 2)
        flyer->x = place.x, flyer->y = place.y, flyer->z = place.z;
}

TEST(zones_in_which_little_changes_see_what_a_full_search_does)
{
    static rt_id unused[2][Walker_MAX];
    view_model model = {"zones 64 by 64 by 32", 0, 64, 32, .lacks_link = true};
    stage *on = open_field(model.view);
    rt_point eyes[PLAYERS] = {0};
    uint64_t random = 1;
    bool is_linked = false;
    for (rt_seat seat = 0; seat < PLAYERS; seat++)
        rt_look_from(on->room, seat, eyes[seat]);
    for (int tick = 0; tick < 1500; tick++) {
        nudge(on, eyes, &is_linked, &random);
        model.lacks_link = !is_linked;
        stage_step(on);
        for (rt_seat seat = 0; seat < PLAYERS; seat++)
            check_seat(on, model, seat, eyes[seat], unused);
    }
    assert_true(is_linked);
    stage_close(on);
}

TEST(whoever_takes_a_seat_over_in_the_same_zone_sees_what_stands_there)
{
    stage *on = open_field("zones 64 by 64");
    rt_id id = Flyer_spawn(on->room, RT_NO_SEAT)->id;
    for (int turn = 0; turn < 2; turn++) {
        rt_look_from(on->room, 0, link_from);
        rt_settle_views(on->room);
        assert_true(rt_sees(on->room, 0, id));
        rt_unseat(on->room, 0, RT_REASON_KICKED);
        memset(announced[0], 0, sizeof announced[0]);
        assert_int_equal(admit(on->room, "", false), 0);
    }
    stage_close(on);
}

/* ---- One thing at a time ---- */

TEST(an_entity_enters_at_the_radius_leaves_a_tenth_further_and_returns_current)
{
    stage *on = open_field("radius 100");
    walker_at(on, 0, 0, 0);
    Walker *other = walker_at(on, RT_NO_SEAT, 0, 0);
    const float places[] = {101, 100, 109, 111, 105, 99};
    const bool expected[] = {false, true, true, false, false, true};
    for (size_t i = 0; i < RT_LENGTH(places); i++) {
        other->x = places[i];
        other->hp++;
        stage_step(on);
        assert_int_equal(mirrored(on, 0, other->id) != NULL, expected[i]);
        check_mirror(on, 0, true, NULL);
    }
    stage_close(on);
}

TEST(a_seat_looks_from_its_own_entity_unless_told_otherwise)
{
    stage *on = open_field("radius 100");
    rt_room *room = on->room;
    rt_id west = walker_at(on, RT_NO_SEAT, -500, 0)->id;
    rt_id east = walker_at(on, RT_NO_SEAT, 500, 0)->id;
    rt_id banner = Banner_spawn(room, RT_NO_SEAT)->id;
    stage_step(on);
    assert_true(!mirrored(on, 0, west) && !mirrored(on, 0, east) && mirrored(on, 0, banner));

    Walker *own = walker_at(on, 0, -450, 0);
    stage_step(on);
    assert_true(mirrored(on, 0, west) && !mirrored(on, 0, east));
    rt_follow(room, 0, east);
    stage_step(on);
    assert_true(!mirrored(on, 0, west) && mirrored(on, 0, east) && mirrored(on, 0, own->id));
    rt_look_from(room, 0, (rt_point){NAN, INFINITY, 0});
    stage_step(on);
    assert_true(!mirrored(on, 0, west) && !mirrored(on, 0, east));
    rt_follow(room, 0, 0);
    stage_step(on);
    assert_non_null(mirrored(on, 0, west));

    rt_despawn(room, own);
    stage_step(on);
    assert_true(mirrored(on, 0, west) && !mirrored(on, 0, east));
    stage_close(on);
}

TEST(a_spectator_sees_all_but_the_fog_until_it_is_given_an_eye)
{
    stage *on = open_field("radius 100");
    rt_seat seat = admit(on->room, "", true);
    rt_id west = walker_at(on, 0, -500, 0)->id;
    rt_id east = walker_at(on, 1, 500, 0)->id;
    Walker *spy = walker_at(on, 2, 500, 0);
    spy->sneaks = true;
    stage_step(on);
    assert_true(mirrored(on, seat, west) && mirrored(on, seat, east));
    assert_true(!mirrored(on, seat, spy->id) && mirrored(on, 2, spy->id));
    rt_follow(on->room, seat, east);
    stage_step(on);
    assert_true(!mirrored(on, seat, west) && mirrored(on, seat, east));
    stage_close(on);
}

TEST(a_message_to_viewers_reaches_those_who_see_the_entity_also_as_it_is_despawned)
{
    stage *on = open_field("radius 100");
    Walker *first = walker_at(on, 0, 0, 0);
    walker_at(on, 1, 500, 0);
    walker_at(on, 2, 50, 0);
    stage_step(on);
    rt_id id = first->id;
    rt_despawn(on->room, first);
    for (int i = 0; i < 2; i++) {
        Bang_send(on->room, rt_to_viewers(id), &(Bang){1});
        for (rt_seat seat = 0; seat < PLAYERS; seat++)
            assert_int_equal(on->room->seats[seat].outbox.count, seat != 1);
        stage_step(on);
    }
    stage_close(on);
}

TEST(a_room_has_up_to_4096_links_and_a_repeated_one_is_free)
{
    stage *on = open_field("zones 1 by 1");
    for (int i = 0; i <= 4096; i++)
        assert_int_equal(rt_link_zones(on->room, link_from, (rt_point){(float)i, 0, 0}), i < 4096);
    assert_true(rt_link_zones(on->room, link_from, (rt_point){0.5F, 0.5F, 0}));
    stage_close(on);
}

static void pick_up(rt_room *room, rt_seat seat, rt_id id)
{
    (void)seat;
    rt_despawn(room, Flyer_get(room, id));
}

TEST(an_entity_that_is_despawned_as_it_enters_is_never_sent)
{
    stage *on = stage_open(FIELD_SCHEMA, &(Rules){.enter_Flyer = pick_up});
    walker_at(on, admit(on->room, "", false), 0, 0);
    rt_id id = Flyer_spawn(on->room, RT_NO_SEAT)->id;
    stage_step(on);
    assert_null(mirrored(on, 0, id));
    stage_step(on);
    check_mirror(on, 0, true, NULL);
    stage_close(on);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_radius_in_two_and_three_dimensions_sees_what_a_full_search_does),
        cmocka_unit_test(linked_zones_in_two_and_three_dimensions_see_what_a_full_search_does),
        cmocka_unit_test(zones_in_which_little_changes_see_what_a_full_search_does),
        cmocka_unit_test(whoever_takes_a_seat_over_in_the_same_zone_sees_what_stands_there),
        cmocka_unit_test(an_entity_enters_at_the_radius_leaves_a_tenth_further_and_returns_current),
        cmocka_unit_test(a_seat_looks_from_its_own_entity_unless_told_otherwise),
        cmocka_unit_test(a_spectator_sees_all_but_the_fog_until_it_is_given_an_eye),
        cmocka_unit_test(
            a_message_to_viewers_reaches_those_who_see_the_entity_also_as_it_is_despawned),
        cmocka_unit_test(a_room_has_up_to_4096_links_and_a_repeated_one_is_free),
        cmocka_unit_test(an_entity_that_is_despawned_as_it_enters_is_never_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
