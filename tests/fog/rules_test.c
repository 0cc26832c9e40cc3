/* The rules of Fog, by their numbers. */
#include "table.h"

#define assert_near(value, expected, margin) assert_float_equal(value, expected, margin)

static rt_room *open_match(void)
{
    return start_apart(open_lobby(3));
}

/* Presses the button, and gives the seconds that the deed then takes. Skill checks are left out. */
static float time_deed(rt_room *room, rt_seat seat, bool *button, Deed deed)
{
    Figure *figure = Figure_of(room, seat);
    press(room, button);
    assert_int_equal(figure->deed, deed);
    int32_t ticks = 2;
    for (; figure->deed == deed; ticks++) {
        figure->check = 0;
        run(room, 1);
    }
    return (float)ticks / TICK_HZ;
}

static float time_use(rt_room *room, rt_seat seat, const Prop *prop, Deed deed)
{
    place_by(room, seat, prop);
    return time_deed(room, seat, &input_of(room, seat)->use, deed);
}

static float metres_in_a_second(rt_room *room, rt_seat seat, Input input)
{
    Figure *figure = place(room, seat, on_the_lane(20));
    *input_of(room, seat) = input;
    run(room, 2);
    float from = figure->x;
    run(room, TICK_HZ);
    *input_of(room, seat) = (Input){0};
    return figure->x - from;
}

/* The killer stands west of the survivor, and swings. */
static Figure *strike(rt_room *room, rt_seat seat, float gap, int32_t held_ticks)
{
    Figure *survivor = place(room, seat, on_the_lane(20 + gap));
    place(room, 0, on_the_lane(20))->recovery = 0;
    *input_of(room, 0) = (Input){.attack = true};
    run(room, held_ticks);
    *input_of(room, 0) = (Input){0};
    run(room, SWING_TICKS + 1);
    return survivor;
}

static Figure *hook(rt_room *room, rt_seat seat, Prop *on)
{
    lift(Figure_of(room, 0), Figure_of(room, seat));
    hang(room, Figure_of(room, 0), on);
    return Figure_of(room, seat);
}

TEST(figures_move_at_their_speeds)
{
    rt_room *room = open_match();
    assert_near(metres_in_a_second(room, 0, (Input){.moves = true}), 4.6, 0.01);
    assert_near(metres_in_a_second(room, 1, (Input){.moves = true, .run = true}), 4.0, 0.01);
    assert_near(metres_in_a_second(room, 1, (Input){.moves = true}), 2.26, 0.01);
    Input sneak = {.moves = true, .crouch = true};
    assert_near(metres_in_a_second(room, 1, sneak), 1.13 * 1.6, 0.01);
    Figure_of(room, 1)->loadout.character = Character_tinker;
    assert_near(metres_in_a_second(room, 1, sneak), 1.13, 0.01);
    Figure_of(room, 1)->health = Health_dying;
    assert_near(metres_in_a_second(room, 1, (Input){.moves = true, .run = true}), 0.7, 0.01);
    lift(Figure_of(room, 0), Figure_of(room, 1));
    assert_near(metres_in_a_second(room, 0, (Input){.moves = true}), 3.68, 0.01);
    close_room(room);
}

TEST(a_blow_reaches_2_m_and_a_lunge_further_and_each_is_one_step_of_health)
{
    rt_room *room = open_match();
    assert_int_equal(strike(room, 1, 2.2F, 1)->health, Health_healthy);
    assert_near(Figure_of(room, 0)->recovery, 1.5 * TICK_HZ, 2);
    assert_int_equal(strike(room, 1, -1, 1)->health, Health_healthy);
    assert_int_equal(strike(room, 1, 1.9F, 1)->health, Health_injured);
    assert_near(Figure_of(room, 0)->recovery, 2.7 * TICK_HZ, 2);
    assert_near(metres_in_a_second(room, 1, (Input){.moves = true, .run = true}), 6.0, 0.01);
    assert_int_equal(strike(room, 1, 5.7F, 30)->health, Health_injured);
    assert_int_equal(strike(room, 1, 5.2F, 30)->health, Health_dying);

    place(room, 2, on_the_lane(26));
    assert_near(time_deed(room, 2, &input_of(room, 2)->use, Deed_heal), 16, 0.1);
    assert_int_equal(Figure_of(room, 1)->health, Health_injured);
    close_room(room);
}

TEST(a_generator_takes_90_s_keeps_its_progress_and_loses_it_slowly_once_damaged)
{
    rt_room *room = open_match();
    Prop *generator = find_prop(room, Kind_generator);
    generator->progress = 50;
    run(room, TICK_HZ);
    time_use(room, 0, generator, Deed_kick);
    float kicked = generator->progress;
    run(room, 9 * TICK_HZ);
    assert_int_equal(generator->status, -1);
    assert_near(kicked - generator->progress, 2.5, 0.01);

    generator->progress = 80;
    assert_near(time_use(room, 1, generator, Deed_repair), 18, 0.1);
    assert_int_equal(State_of(room)->generators_left, 4);
    close_room(room);
}

TEST(a_second_worker_slows_both_and_a_missed_skill_check_costs_progress)
{
    rt_room *room = open_match();
    Prop *generator = find_prop(room, Kind_generator);
    Figure *workers[] = {place_by(room, 1, generator), place_by(room, 2, generator)};
    input_of(room, 1)->use = input_of(room, 2)->use = true;
    run(room, 2);
    generator->progress = 50;
    run(room, 1);
    assert_near(generator->progress - 50, 2 * 0.85 * DONE / 90 / TICK_HZ, 0.001);

    workers[0]->check = CHECK_OPENS;
    press(room, &input_of(room, 1)->act);
    assert_near(generator->progress, 51.2, 0.1);
    workers[1]->check = 2;
    run(room, 1);
    assert_near(generator->progress, 43.3, 0.1);
    close_room(room);
}

TEST(five_generators_power_the_gates_and_an_open_gate_starts_the_collapse)
{
    rt_room *room = open_match();
    const State *match = State_of(room);
    RT_EACH(Prop, prop, room)
        if (prop->kind == Kind_generator && !match->powered) {
            prop->progress = 99;
            time_use(room, 1, prop, Deed_repair);
        }
    assert_int_equal(match->generators_left, 0);
    const Prop *gate = find_prop(room, Kind_gate);
    assert_near(time_use(room, 1, gate, Deed_open_gate), 20, 0.1);
    place_by(room, 0, gate);
    Input leave = {.moves = true, .run = true, .heading = (float)gate->spot.r * RT_PI / 2};
    *input_of(room, 0) = *input_of(room, 1) = leave;
    run(room, 119 * TICK_HZ);
    assert_int_equal(Figure_of(room, 1)->hold, Hold_escaped);
    assert_true(away_from(Figure_of(room, 0), gate) < CELL_M);
    assert_int_equal(survivors_inside(room), 3);
    run(room, TICK_HZ);
    assert_int_equal(match->verdict, Verdict_killer);
    run(room, 2 * TICK_HZ);
    assert_int_equal(rt_room_stage_of(room), RT_STAGE_LOBBY);
    close_room(room);
}

TEST(each_hooking_and_each_minute_is_a_stage_and_the_end_of_the_third_eliminates)
{
    rt_room *room = open_match();
    Prop *meat_hook = find_prop(room, Kind_hook);
    Figure *victim = place_by(room, 1, meat_hook);
    victim->health = Health_dying;
    time_use(room, 0, meat_hook, Deed_lift);
    time_use(room, 0, meat_hook, Deed_hang);
    assert_int_equal(victim->stage, 1);
    time_use(room, 2, meat_hook, Deed_rescue);
    assert_int_equal(victim->health, Health_injured);
    assert_int_equal(hook(room, 1, meat_hook)->stage, 2);
    run(room, 120 * TICK_HZ - 1);
    assert_int_equal(victim->stage, 3);
    run(room, 1);
    assert_int_equal(victim->hold, Hold_lost);
    assert_int_equal(meat_hook->status, -1);
    assert_int_equal(meat_hook->timer_s, 180);

    lift(Figure_of(room, 0), Figure_of(room, 2));
    run(room, 16 * TICK_HZ);
    assert_true(is_able(Figure_of(room, 2)));
    assert_int_equal(Figure_of(room, 0)->hold, Hold_stunned);
    close_room(room);
}

TEST(the_hatch_opens_for_the_last_survivor_and_a_key_opens_it_again)
{
    rt_room *room = open_match();
    const Prop *hatch = find_prop(room, Kind_hatch);
    for (rt_seat seat = 2; seat < Figure_MAX; seat++) {
        assert_int_equal(hatch->status, 0);
        take_out(room, Figure_of(room, seat), seat == 2 ? Hold_escaped : Hold_lost);
        run(room, 1);
    }
    time_use(room, 0, hatch, Deed_shut);
    assert_true(State_of(room)->powered);
    assert_int_equal(State_of(room)->collapse_s, 120);
    give_item(place_by(room, 1, hatch), Item_key);
    time_deed(room, 1, &input_of(room, 1)->secondary, Deed_unlock);
    assert_int_equal(State_of(room)->verdict, Verdict_draw);
    close_room(room);
}

static rt_room *play_to_the_end(bool is_matched, int32_t lost)
{
    rt_room *room = open_lobby(3);
    room->charter.expected = is_matched ? Figure_MAX : 0;
    start_apart(room);
    for (rt_seat seat = 1; seat < Figure_MAX; seat++)
        take_out(room, Figure_of(room, seat), seat <= lost ? Hold_lost : Hold_escaped);
    run(room, 3 * TICK_HZ);
    assert_int_equal(rt_room_stage_of(room), RT_STAGE_LOBBY);
    return room;
}

TEST(a_match_from_the_queue_is_rated_once_by_its_verdict_and_no_other_is)
{
    for (int32_t lost = 0; lost < Figure_MAX; lost++) {
        rt_room *room = play_to_the_end(true, lost);
        assert_int_equal(rt_ask_count(&room->asks), 1);
        rt_store_request request;
        rt_store_rows rows = {0};
        assert_true(rt_store_read_request(rt_ask_at(&room->asks, 0)->request, &request, &rows));
        assert_int_equal(request.verb, RT_STORE_RATE);
        assert_true(request.asymmetric);
        assert_int_equal(request.row_count, Figure_MAX);
        const rt_store_row *killer = &request.rows[0];
        assert_string_equal(killer->player, "a");
        assert_int_equal(killer->team, KILLERS);
        for (rt_seat seat = 1; seat < Figure_MAX; seat++) {
            const rt_store_row *survivor = &request.rows[seat];
            assert_int_equal(survivor->player[0], 'a' + seat);
            assert_int_equal(survivor->team, SURVIVORS);
            assert_int_equal(killer->placing<survivor->placing, lost> 2);
            assert_int_equal(killer->placing > survivor->placing, lost < 2);
        }
        free(rows.items);
        close_room(room);
    }
    rt_room *room = play_to_the_end(false, 4);
    assert_int_equal(rt_ask_count(&room->asks), 0);
    close_room(room);
}

static int32_t ticks_to_vault(rt_room *room, rt_seat seat, const Prop *over)
{
    const Figure *figure = place_by(room, seat, over);
    press(room, &input_of(room, seat)->act);
    int32_t ticks = figure->vault ? figure->vault + 1 : 0;
    run(room, ticks);
    Cell end = beside(cell_of(over->spot), over->spot.r, ticks ? -1 : 1);
    assert_true(same_cell(cell_at(point_of(figure)), end));
    return ticks;
}

TEST(a_window_is_quick_for_survivors_and_blocked_for_30_s_after_three_vaults)
{
    rt_room *room = open_match();
    const Prop *window = find_prop(room, Kind_window);
    assert_int_equal(ticks_to_vault(room, 0, window), 51);
    for (int32_t i = 0; i < 3; i++)
        assert_int_equal(ticks_to_vault(room, 1, window), 15);
    assert_int_equal(ticks_to_vault(room, 1, window), 0);
    assert_int_equal(window->timer_s, 30);
    run(room, 30 * TICK_HZ);
    assert_int_equal(ticks_to_vault(room, 1, window), 15);
    close_room(room);
}

TEST(a_pallet_stuns_the_killer_who_must_then_break_it)
{
    rt_room *room = open_match();
    const Prop *pallet = find_prop(room, Kind_pallet);
    const Figure *killer = place(room, 0, place_of(pallet));
    place_by(room, 1, pallet);
    press(room, &input_of(room, 1)->act);
    assert_int_equal(killer->hold, Hold_stunned);
    assert_true(away_from(killer, pallet) > CELL_M / 2);
    run(room, 2 * TICK_HZ);
    assert_int_equal(ticks_to_vault(room, 1, pallet), 15);
    assert_near(time_deed(room, 0, &input_of(room, 0)->act, Deed_smash), 2.3, 0.1);
    assert_int_equal(footing_at(State_of(room), killer, cell_of(pallet->spot)), OPEN);
    close_room(room);
}

TEST(lockers_hide_chests_give_items_and_crows_mind_all_but_the_crouching)
{
    rt_room *room = open_match();
    assert_near(time_use(room, 1, find_prop(room, Kind_chest), Deed_search), 10, 0.1);
    assert_int_not_equal(Figure_of(room, 1)->item, Item_none);

    const Prop *crow = find_prop(room, Kind_crow);
    run(room, 5 * TICK_HZ);
    place(room, 2, place_of(crow));
    *input_of(room, 2) = (Input){.moves = true, .crouch = true};
    run(room, 5);
    assert_int_equal(crow->status, 0);
    input_of(room, 2)->crouch = false;
    run(room, 1);
    assert_int_equal(crow->timer_s, 15);

    const Prop *locker = find_prop(room, Kind_locker);
    place_by(room, 3, locker);
    press(room, &input_of(room, 3)->use);
    assert_int_equal(Figure_of(room, 3)->hold, Hold_hidden);
    time_use(room, 0, locker, Deed_rummage);
    assert_int_equal(Figure_of(room, 3)->hold, Hold_carried);
    close_room(room);
}

TEST(the_killers_perks_modify_props_and_a_curse_ends_with_its_totem)
{
    rt_room *room = open_lobby(4);
    loadout_of(room, 0)->perks.count = 3;
    memcpy(loadout_of(room, 0)->perks.items, (Perk[]){Perk_blight, Perk_bramble, Perk_rust},
           3 * sizeof(Perk));
    loadout_of(room, 1)->item = Item_toolbox;
    start_apart(room);
    Prop *generator = find_prop(room, Kind_generator);
    generator->progress = 50;
    run(room, 2);
    assert_int_equal(generator->status, -1);
    RT_EACH(Prop, totem, room)
        if (totem->lit)
            assert_near(time_use(room, 1, totem, Deed_cleanse), 14, 0.1);
    assert_false(has_modifier(generator, Perk_blight));

    const Prop *window = find_prop(room, Kind_window);
    ticks_to_vault(room, 0, window);
    assert_int_equal(window->status, -1);
    place_by(room, 1, find_prop(room, Kind_hook));
    assert_near(time_deed(room, 1, &input_of(room, 1)->secondary, Deed_sabotage), 3 / 0.7, 0.1);
    close_room(room);
}

TEST(a_snare_catches_a_walker_and_a_lamp_shows_one)
{
    rt_room *room = open_match();
    Figure *killer = Figure_of(room, 0);
    for (int32_t i = 0; i < 6; i++) {
        place(room, 0, on_the_lane(0.75F + 3 * (float)(i + 3)));
        time_deed(room, 0, &input_of(room, 0)->primary, Deed_set_snare);
    }
    Figure *walker = place(room, 1, on_the_lane(8));
    input_of(room, 1)->moves = true;
    run(room, 5 * TICK_HZ);
    assert_int_equal(walker->hold, Hold_snared);
    assert_int_equal(walker->health, Health_injured);
    assert_near(walker->x, on_the_lane(15).x, 0.1); /* the two oldest are gone */

    killer->character = killer->loadout.character = Character_ferryman;
    place(room, 0, on_the_lane(23));
    time_deed(room, 0, &input_of(room, 0)->secondary, Deed_set_lamp);
    assert_true(walker->dread > 4);
    time_deed(room, 0, &input_of(room, 0)->primary, Deed_veil);
    assert_int_equal(walker->dread, 0);
    assert_int_equal(strike(room, 2, 1, 1)->health, Health_healthy);
    place(room, 0, on_the_lane(90));
    assert_true(perceives_figure(room, killer, Figure_of(room, 2)));
    assert_false(perceives_figure(room, killer, Figure_of(room, 3)));
    close_room(room);
}

TEST(a_torch_frees_the_carried_and_items_wear_out)
{
    rt_room *room = open_match();
    Figure *killer = place(room, 0, on_the_lane(26));
    lift(killer, Figure_of(room, 2));
    input_of(room, 0)->aim = RT_PI;
    Figure *bearer = place(room, 1, on_the_lane(20));
    give_item(bearer, Item_torch);
    input_of(room, 1)->primary = true;
    run(room, 2 * TICK_HZ);
    assert_true(is_able(Figure_of(room, 2)) && killer->sight < 3);
    run(room, 9 * TICK_HZ);
    assert_int_equal(bearer->item, Item_none);

    give_item(Figure_of(room, 2), Item_dressing);
    assert_near(time_deed(room, 2, &input_of(room, 2)->primary, Deed_mend), 16, 0.1);
    assert_int_equal(Figure_of(room, 2)->health, Health_healthy);
    close_room(room);
}

TEST(no_input_takes_a_figure_into_a_wall_or_a_field_out_of_range)
{
    rt_room *room = open_lobby(5);
    RT_EACH_SEAT(seat, room)
        *loadout_of(room, seat) = random_loadout(room, rt_team(room, seat));
    start_match(room);
    uint64_t random = 1;
    const Prop *meeting = NULL;
    for (int32_t tick = 0; tick < 6000 && !State_of(room)->verdict; tick++) {
        if (tick % 60 == 0)
            meeting = rt_next(room, Prop_TYPE, meeting);
        RT_EACH(Figure, figure, room) {
            if (meeting && tick % 60 == 0 && figure->hold == Hold_free)
                place_by(room, figure->owner, meeting);
            if (tick % 6 == figure->number)
                rt_value_randomise(room->schema->input, input_of(room, figure->owner), &random, 0);
            Footing under = footing_at(State_of(room), figure, cell_at(point_of(figure)));
            assert_true(under != SOLID || figure->vault > 0 || figure->hold > Hold_snared);
        }
        run(room, 1);
    }
    close_room(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_move_at_their_speeds),
        cmocka_unit_test(a_blow_reaches_2_m_and_a_lunge_further_and_each_is_one_step_of_health),
        cmocka_unit_test(
            a_generator_takes_90_s_keeps_its_progress_and_loses_it_slowly_once_damaged),
        cmocka_unit_test(a_second_worker_slows_both_and_a_missed_skill_check_costs_progress),
        cmocka_unit_test(five_generators_power_the_gates_and_an_open_gate_starts_the_collapse),
        cmocka_unit_test(
            each_hooking_and_each_minute_is_a_stage_and_the_end_of_the_third_eliminates),
        cmocka_unit_test(the_hatch_opens_for_the_last_survivor_and_a_key_opens_it_again),
        cmocka_unit_test(a_match_from_the_queue_is_rated_once_by_its_verdict_and_no_other_is),
        cmocka_unit_test(a_window_is_quick_for_survivors_and_blocked_for_30_s_after_three_vaults),
        cmocka_unit_test(a_pallet_stuns_the_killer_who_must_then_break_it),
        cmocka_unit_test(lockers_hide_chests_give_items_and_crows_mind_all_but_the_crouching),
        cmocka_unit_test(the_killers_perks_modify_props_and_a_curse_ends_with_its_totem),
        cmocka_unit_test(a_snare_catches_a_walker_and_a_lamp_shows_one),
        cmocka_unit_test(a_torch_frees_the_carried_and_items_wear_out),
        cmocka_unit_test(no_input_takes_a_figure_into_a_wall_or_a_field_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
