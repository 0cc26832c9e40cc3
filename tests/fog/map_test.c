/* The maps that Fog generates, and the manifest that carries one. */
#include "table.h"

enum { MAPS = 1000 };

static size_t largest_manifest;

static void measure_manifest(void *context, rt_to to, rt_bytes post)
{
    (void)context, (void)to;
    largest_manifest = RT_MAX(largest_manifest, post.size);
}

static int32_t count_of(rt_room *room, Kind kind)
{
    int32_t count = 0;
    RT_EACH(Prop, prop, room)
        count += prop->kind == kind;
    return count;
}

static void rebuild(rt_room *room)
{
    rt_return_to_lobby(room);
    build_match(room);
}

typedef struct Reached {
    bool cells[SIDE_CELLS][SIDE_CELLS];
} Reached;

/* On foot, from cell to cell, without vaulting. */
static void walk(const State *map, Cell from, Reached *reached)
{
    static Cell waiting[SIDE_CELLS * SIDE_CELLS];
    int32_t count = 0;
    waiting[count++] = from;
    reached->cells[from.y][from.x] = true;
    for (int32_t i = 0; i < count; i++)
        for (int32_t way = 0; way < 4; way++) {
            Cell next = beside(waiting[i], way, 1);
            if (ground_at(map, next) <= REEDS && !reached->cells[next.y][next.x]) {
                reached->cells[next.y][next.x] = true;
                waiting[count++] = next;
            }
        }
}

static bool is_reached(const Reached *reached, Spot spot, int32_t way)
{
    Cell cell = beside(cell_of(spot), way, 1);
    return reached->cells[cell.y][cell.x];
}

/* Even by a killer who carries someone, with every pallet down. */
static void assert_all_reachable(rt_room *room)
{
    State *map = State_of(room);
    RT_EACH(Prop, prop, room)
        if (prop->kind == Kind_pallet)
            set_ground(map, cell_of(prop->spot), FALLEN_PALLET);
    Reached reached = {0};
    walk(map, figure_numbered(room, 0)->spawn, &reached);
    int32_t cut_off = 0;
    for (int32_t y = MARGIN_CELLS; y < SIDE_CELLS - MARGIN_CELLS; y++)
        for (int32_t x = MARGIN_CELLS; x < SIDE_CELLS - MARGIN_CELLS; x++)
            cut_off += ground_at(map, (Cell){x, y}) <= REEDS && !reached.cells[y][x];
    assert_int_equal(cut_off, 0);
    RT_EACH(Figure, figure, room)
        assert_true(reached.cells[figure->spawn.y][figure->spawn.x]);
    RT_EACH(Prop, prop, room) {
        Spot spot = prop->spot;
        if (prop->kind == Kind_window || prop->kind == Kind_pallet)
            assert_true(is_reached(&reached, spot, spot.r) &&
                        is_reached(&reached, spot, spot.r + 2));
        else if (prop->kind == Kind_gate || prop->kind == Kind_locker)
            assert_true(is_reached(&reached, spot, spot.r + 2 * (prop->kind == Kind_gate)));
        else if (prop->kind == Kind_generator || prop->kind == Kind_chest)
            assert_true(is_reached(&reached, spot, 0) || is_reached(&reached, spot, 1) ||
                        is_reached(&reached, spot, 2) || is_reached(&reached, spot, 3));
        else
            assert_true(reached.cells[spot.y][spot.x]);
    }
}

static void assert_counts(rt_room *room)
{
    assert_int_equal(count_of(room, Kind_generator), 7);
    assert_in_range(count_of(room, Kind_hook), 6, 10);
    assert_int_equal(count_of(room, Kind_basement_hook), 4);
    assert_int_equal(count_of(room, Kind_gate), 2);
    assert_int_equal(count_of(room, Kind_totem), 5);
    assert_in_range(count_of(room, Kind_chest), 1, 11);
    assert_int_equal(count_of(room, Kind_hatch), 1);
    assert_int_equal(State_of(room)->offerings.count, 5);
    assert_in_range(State_of(room)->obsession, 1, 4);
    assert_int_equal(count_of(room, Kind_snare) + count_of(room, Kind_lamp), 2);
    for (Kind kind = Kind_locker; kind <= Kind_pallet; kind++)
        assert_in_range(count_of(room, kind), 10, 40);
    for (int32_t number = 1; number < Figure_MAX; number++)
        assert_true(between(figure_numbered(room, 0), figure_numbered(room, number)) >= 30);
}

TEST(a_thousand_maps_keep_their_counts_can_be_walked_and_fit_a_manifest_under_2_kb)
{
    rt_room *room = open_lobby(1);
    room->hooks.post = measure_manifest;
    int32_t realms[Realm_COUNT] = {0};
    for (int32_t i = 0; i < MAPS; i++) {
        RT_EACH_SEAT(seat, room)
            *loadout_of(room, seat) = random_loadout(room, rt_team(room, seat));
        rebuild(room);
        assert_counts(room);
        assert_all_reachable(room);
        realms[State_of(room)->realm]++;
    }
    for (Realm realm = 0; realm < Realm_COUNT; realm++)
        assert_in_range(realms[realm], MAPS / 4, MAPS / 2);
    print_message("the largest manifest has %zu bytes\n", largest_manifest);
    assert_in_range(largest_manifest, 200, 2000);
    close_room(room);
}

static const State *offer(rt_room *room, Offering killers, Offering survivors)
{
    RT_EACH_SEAT(seat, room)
        loadout_of(room, seat)->offering = seat ? survivors : killers;
    rebuild(room);
    assert_counts(room);
    return State_of(room);
}

TEST(offerings_shape_the_map_as_far_as_its_limits)
{
    rt_room *room = open_lobby(2);
    for (int32_t i = 0; i < 5; i++) {
        assert_int_equal(offer(room, Offering_acorn, Offering_copper_coin)->realm, Realm_woods);
        assert_int_equal(count_of(room, Kind_chest), 11);
        assert_int_equal(offer(room, Offering_roof_slate, Offering_copper_coin)->realm,
                         Realm_ruins);
        assert_int_equal(offer(room, Offering_bent_key, Offering_bulrush)->realm, Realm_marsh);
        assert_int_equal(count_of(room, Kind_chest), 1);
    }
    assert_int_equal(offer(room, Offering_iron_nail, Offering_damp_peat)->mist, 4);
    assert_int_equal(count_of(room, Kind_hook), 10);
    assert_int_equal(offer(room, Offering_dry_kindling, Offering_cut_rope)->mist, 1);
    assert_int_equal(count_of(room, Kind_hook), 6);
    offer(room, Offering_none, Offering_red_thread);
    assert_true(between(figure_numbered(room, 1), figure_numbered(room, 4)) == 0);
    close_room(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_thousand_maps_keep_their_counts_can_be_walked_and_fit_a_manifest_under_2_kb),
        cmocka_unit_test(offerings_shape_the_map_as_far_as_its_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
