/* A room goes on under other code and another schema, or says what is in the way. */
#include "base/rooms.h"
#include "room/carry.h"
#include "room/scramble_game.h"
#include "room/story.h"
#include "yard.h"

#include <stdio.h>

static rt_error why;

static void discard(rt_room *room)
{
    rt_rules *rules = room ? room->rules : NULL;
    rt_room_destroy(room);
    rt_rules_destroy(rules);
}

/* The result owns the rules. */
static rt_room *carry_under(rt_room *room, rt_rules *rules, bool for_clients)
{
    rt_room_checkpoint(room);
    why.text[0] = '\0';
    rt_room *carried =
        rt_room_carry(rules, rt_bytes_of_text(room->schema->text), rt_written(&room->checkpoint),
                      for_clients, (rt_room_hooks){0}, &why);
    if (!carried) {
        rt_rules_destroy(rules);
        return NULL;
    }
    rt_room *copy = restore_copy(carried);
    assert_int_equal(rt_room_hash(copy), rt_room_hash(carried));
    rt_room_destroy(copy);
    return carried;
}

static rt_room *carry(rt_room *room, const char *schema)
{
    rt_room *carried = carry_under(room, make_rules(schema, NULL), false);
    require(carried, "%s", why.text);
    return carried;
}

/* Good until the next call, whose `text` it may be. */
static const char *edit(const char *text, const char *old, const char *new)
{
    static char edited[4096];
    char copy[sizeof edited];
    const char *at = strstr(text, old);
    require(at, "the schema has `%s`", old);
    snprintf(copy, sizeof copy, "%.*s%s%s", (int)(at - text), text, new, at + strlen(old));
    return memcpy(edited, copy, sizeof edited);
}

static void *field(const rt_type *record, void *value, const char *path)
{
    const rt_leaf *leaf = rt_find_leaf(record, path);
    require(leaf, "there is a field `%s`", path);
    return rt_at(value, leaf->offset);
}

static rt_room *open_busy_yard(const char *settings)
{
    rt_room *room = open_room(YARD_SCHEMA, settings, NULL);
    admit(room, "ada", false);
    admit(room, "bo", false);
    Pawn_spawn(room, 0);
    Pawn *pawn = Pawn_spawn(room, 1);
    *pawn =
        (Pawn){pawn->id, 1, RT_NO_TEAM, 80.1F, 90, 2.5F, 1, Mood_cross, "bobo", {-4}, {2, {1, 9}}};
    State_of(room)->round = 7;
    rt_set_team(room, 1, 3);
    give_input(room, 0, &(Input){-1}, 0);
    Note_send(room, rt_to_seat(1), &(Note){8});
    return room;
}

TEST(fields_are_matched_by_name_and_new_ones_get_their_defaults)
{
    rt_room *room = open_busy_yard("");
    const char *text = edit(YARD_SCHEMA, "calm, cross", "cross, glad, calm");
    text = edit(text, "speed:", "mana: int 0..9 = 6; pace:");
    text = edit(text, "hp: int 0..100", "hp: float");
    text = edit(text, "across:", "down: bool = true; across:");
    text = edit(text, "entity Pawn", "entity Tree max 3 {}\nentity Pawn");
    rt_room *carried = carry(room, edit(text, "entity Shot", "entity Arrow"));
    const rt_type *record = carried->pools[1].type->record;
    rt_entity *pawn = rt_owned(carried, 1, 1);
    require(pawn, "bo keeps the pawn");
    assert_true(pawn->team == 3 && rt_get(carried, 1, pawn->id) == pawn);
    assert_true(*(float *)field(record, pawn, "x") == 80.1F);
    assert_true(*(float *)field(record, pawn, "hp") == 90);
    assert_true(*(float *)field(record, pawn, "pace") == 0);
    assert_int_equal(*(int32_t *)field(record, pawn, "mana"), 6);
    assert_int_equal(*(int32_t *)field(record, pawn, "mood"), 0);
    assert_true(*(bool *)field(record, pawn, "at.down"));
    assert_int_equal(*(int32_t *)field(record, pawn, "at.across"), -4);
    assert_string_equal(field(record, pawn, "name"), "bobo");
    assert_memory_equal(field(record, pawn, "path"), ((int32_t[]){2, 1, 9}), 12);
    assert_int_equal(*(const int32_t *)rt_input(carried, 0), -1);
    assert_string_equal(rt_seat_name(carried, 1), "bo");
    discard(carried);
}

static void assert_refused(rt_room *room, const char *old, const char *new, const char *sentence)
{
    assert_null(carry_under(room, make_rules(edit(room->schema->text, old, new), NULL), false));
    assert_contains(why.text, sentence);
}

TEST(whatever_would_be_lost_is_named)
{
    static const char *const cases[][3] = {
        {"hp: int 0..100", "hp: int 0..89", "Pawn 1: hp is 90, and would become 89"},
        {"x: float 0..100", "x: float 0..80", "Pawn 1: x is 80.1, and would become 80"},
        {"speed: float", "speed: int 0..9", "Pawn 1: speed is 2.5, and would become 3"},
        {"speed: float", "speed: text max 9", "Pawn 0: speed is a float, and would be text"},
        {"calm, cross", "calm, glad", "Pawn 1: mood is `cross`, which `Mood` no longer has"},
        {"text max 4", "text max 3", "Pawn 1: name holds 4 bytes, and would be cut to `max 3`"},
        {"list max 2", "list max 1", "Pawn 1: path holds 2 items, and would be cut to `max 1`"},
        {"2 of int 0..9", "2 of int 0..8", "Pawn 1: path[1] is 9, and would become 8"},
        {"-5..5", "-3..5", "Pawn 1: at.across is -4"},
        {"round: int 0..9", "round: bool", "State.round is 7, and would become true"},
        {"size: int 1..9 = 3", "size: int 4..9", "Options.size is 3"},
        {"push: int -1..1", "push: int 0..1", "seat 0: Input.push is -1"},
        {"Note from server { n: int 0..9", "Note from server { n: int 0..7", "seat 1: Note.n is 8"},
        {"Pawn max 8", "Pawn max 1", "2 of `Pawn` are alive, which is over `max 1`"},
        {"seats 1..4", "seats 1", "seat 1 is taken, and is beyond the new `seats`"},
        {"seats 1..4", "seats 4\nteams 2", "seat 0 is in no team"},
        {"seats 1..4", "seats 4\ntick 60", "its `tick` would change"},
        {"game yard", "game farm", "it is a room of `yard`, not of `farm`"},
    };
    rt_room *room = open_busy_yard("");
    for (size_t i = 0; i < RT_LENGTH(cases); i++)
        assert_refused(room, cases[i][0], cases[i][1], cases[i][2]);

    room = open_busy_yard("teams 4\nview zones 8 by 8");
    assert_refused(room, "teams 4", "teams 3", "seat 1 is in team 3");
    rt_link_zones(room, (rt_point){0}, (rt_point){50, 0, 0});
    assert_refused(room, "8 by 8", "8 by 9", "its linked zones would change their size");
    discard(carry(room, edit(room->schema->text, "seats 1..4", "seats 2")));
    admit(room, "cy", true);
    admit(room, "di", true);
    assert_refused(room, "seats 1..4", "seats 5", "its spectators' seats would move");
    assert_refused(room, "spectators 2", "spectators 1", "seat 5 is taken");
    assert_refused(open_room(YARD_SCHEMA, "lasting 5s", NULL), "lasting 5s", "", "it is empty");
}

TEST(a_value_that_the_tick_would_have_clamped_is_not_in_the_way)
{
    rt_room *room = open_busy_yard("");
    Pawn_of(room, 0)->hp = 500;
    rt_room *carried = carry(room, edit(YARD_SCHEMA, "Shot max 4", "Shot max 3"));
    assert_int_equal(Pawn_of(carried, 0)->hp, 100);
    discard(carried);
}

TEST(old_clients_are_in_the_way_only_while_people_are_seated)
{
    const char *text = edit(YARD_SCHEMA, "speed:", "pace:");
    assert_null(carry_under(open_busy_yard(""), make_rules(text, NULL), true));
    assert_string_equal(why.text,
                        "its clients could not play on: `Pawn.speed` is missing on the server");
    discard(carry_under(open_room(YARD_SCHEMA, "", NULL), make_rules(text, NULL), true));
    assert_string_equal(why.text, "");
}

TEST(a_timer_is_in_the_way_if_its_subject_may_be_an_id_that_changes)
{
    rt_room *room = open_busy_yard("");
    rt_after(room, 100, 1, 1);
    discard(carry(room, edit(YARD_SCHEMA, "Shot max 4", "Shot max 40")));
    rt_after(room, 100, 6, Pawn_of(room, 1)->id);
    discard(carry(room, edit(YARD_SCHEMA, "Shot max 4", "Shot max 5")));
    assert_refused(room, "Shot max 4", "Shot max 40", "the subject of a timer with tag 6");
}

static void on_ask(rt_room *room, rt_seat from, const Ask *ask, AskReply *reply)
{
    (void)room, (void)from;
    reply->n = ask->n;
}

TEST(waiting_posts_keep_their_numbers_under_the_new_schema)
{
    rt_room *room = open_room(YARD_SCHEMA, "", &(Rules){.on_Ask = on_ask});
    admit(room, "ada", false);
    Note_send(room, rt_to_all(), &(Note){1});
    confirm_posts(room, 0);
    Note_send(room, rt_to_all(), &(Note){2});
    give_message(room, 0, Say_TYPE, &(Say){0});
    give_message(room, 0, Ask_TYPE, &(Ask){3});
    happen(room, RT_EVENT_MESSAGE, 0, 1);
    const char *text = edit(YARD_SCHEMA, "message Say", "message Hi from server {}\nmessage Say");
    text = edit(text, "Note from server { n: int 0..9", "Note from server { n: int -99..99");
    rt_room *carried = carry(room, text);
    assert_true(carried->seats[0].outbox.confirmed == 1 && carried->seats[0].received == 3);
    assert_string_equal(take_posts(carried, 0),
                        "Note 2, #2 AskReply 3, #3 malformed: clients have no such message");
    discard(carried);

    carried = carry(room, edit(edit(YARD_SCHEMA, "Note", "Memo"), "Ask", "Beg"));
    assert_contains(take_posts(carried, 0), "#0 incompatible: the game no longer has `Note`, "
                                            "#2 incompatible: the game no longer has `AskReply`, ");
    discard(carried);
}

static bool sees_nothing(rt_room *room, rt_seat seat, const Pawn *pawn)
{
    (void)room, (void)seat, (void)pawn;
    return false;
}

static void enter(rt_room *room, rt_seat seat, rt_id id)
{
    tell("%d sees %d's", seat, Pawn_get(room, id)->owner);
}

static void assert_each_sees_only_their_own(rt_room *room)
{
    require(room, "%s", why.text);
    for (rt_seat seat = 0; seat < 2; seat++) {
        assert_true(rt_sees(room, seat, Pawn_of(room, seat)->id));
        assert_false(rt_sees(room, seat, Pawn_of(room, !seat)->id));
    }
}

TEST(what_new_code_or_a_new_view_hides_is_hidden_at_once)
{
    rt_room *room = open_busy_yard("");
    run_ticks(room, 1);
    const Rules fog = {.sees_Pawn = sees_nothing, .enter_Pawn = enter};
    rt_room *foggy = carry_under(room, make_rules(YARD_SCHEMA, &fog), true);
    assert_each_sees_only_their_own(foggy);
    assert_story("0 sees 0's, 1 sees 1's");
    rt_room *same = carry_under(foggy, make_rules(YARD_SCHEMA, &fog), true);
    assert_int_equal(rt_room_hash(same), rt_room_hash(foggy));
    assert_story("");
    rt_room *clear = carry(foggy, YARD_SCHEMA);
    assert_true(rt_sees(clear, 0, Pawn_of(clear, 1)->id));
    assert_int_equal(clear->seats[0].visible[Pawn_TYPE].count, 0);
    rt_room *near =
        carry(room, edit(YARD_SCHEMA "\nview radius 9", "Pawn max 8", "Pawn max 80 near x, hp"));
    assert_each_sees_only_their_own(near);
    rt_room *all[] = {foggy, same, clear, near};
    for (size_t i = 0; i < RT_LENGTH(all); i++)
        discard(all[i]);
}

static float seen_ticks_ago(rt_room *room, uint32_t ticks)
{
    Pawn seen;
    room->seats[0].lag = ticks * RT_LAG_STEPS_PER_TICK;
    assert_true(rt_rewind(room, 0, Pawn_of(room, 0), &seen));
    return seen.x;
}

TEST(history_is_kept_and_where_there_is_none_an_entity_has_stood_still)
{
    rt_room *room = open_busy_yard("tick 10");
    run_ticks(room, 9);
    Pawn_of(room, 0)->x = 40;
    rt_room *brief =
        carry(room, edit(YARD_SCHEMA "\ntick 10\nrewind 200ms", "max 8", "max 8 rewind"));
    assert_true(seen_ticks_ago(brief, 2) == 40);
    for (int tick = 1; tick <= 9; tick++) {
        Pawn_of(brief, 0)->x = (float)tick;
        run_ticks(brief, 1);
    }
    rt_room *longer = carry(brief, edit(brief->schema->text, "200ms", "900ms"));
    assert_true(seen_ticks_ago(longer, 1) == 8 && seen_ticks_ago(longer, 3) == 6);
    assert_true(seen_ticks_ago(longer, 8) == 6);
    discard(brief);
    discard(longer);
}

/* ---- Seeded rooms ---- */

typedef struct node {
    rt_entity entity;
    int32_t name;
    rt_id next;
    uint32_t count;
    struct {
        rt_id key;
        int32_t name;
    } friends[3];
} node;

static const char *graph_schema(uint32_t others, uint32_t nodes)
{
    static char text[512];
    snprintf(text, sizeof text,
             "game graph\nview radius 9999\nentity Other max %u {}\n"
             "entity Node max %u near name, row { name: int 0..9999; next: ref Node\n"
             "friends: map max 3 of ref Node to int 0..9999; row: int 0..1 }\n"
             "message Hit from server { at: ref Node }",
             others, nodes);
    return text;
}

/* -1 for no id, and 0 for a stale one. */
static int32_t name_of(rt_room *room, rt_id id)
{
    const node *found = rt_get(room, 1, id);
    return found ? found->name : id ? 0 : -1;
}

static void grow_graph(rt_room *room, uint64_t *random)
{
    rt_id ids[64] = {0};
    for (int32_t name = 1; name < 200; name++) {
        node *made = rt_spawn(room, 1, RT_NO_SEAT);
        rt_id *place = &ids[rt_random_below(random, RT_LENGTH(ids))];
        if (made) {
            *made = (node){made->entity, name, *place, 0, {{0}}};
            ids[name % RT_LENGTH(ids)] = made->entity.id;
        }
        if (name == 190)
            run_ticks(room, 1);
        for (node *each = NULL; (each = rt_next(room, 1, each));)
            if (rt_random_below(random, 7) == 0)
                rt_despawn(room, each);
    }
    for (node *each = NULL, *other; (each = rt_next(room, 1, each));)
        for (other = NULL; each->count < 3 && (other = rt_next(room, 1, other));)
            if (rt_random_below(random, 2)) {
                each->friends[each->count].key = other->entity.id;
                each->friends[each->count++].name = other->name;
            }
}

static void assert_same_graph(rt_room *room, rt_room *carried)
{
    assert_int_equal(rt_count(carried, 1), rt_count(room, 1));
    for (const node *old = NULL; (old = rt_next(room, 1, old));) {
        const node *now = rt_next(carried, 1, NULL);
        while (now && now->name != old->name)
            now = rt_next(carried, 1, now);
        require(now, "node %d is carried over", old->name);
        assert_int_equal(name_of(carried, now->entity.id), old->name);
        assert_int_equal(name_of(carried, now->next), name_of(room, old->next));
        assert_int_equal(now->count, old->count);
        for (uint32_t i = 0; i < now->count; i++) {
            assert_int_equal(name_of(carried, now->friends[i].key), now->friends[i].name);
            assert_true(i == 0 || now->friends[i - 1].key < now->friends[i].key);
        }
        assert_true(rt_sees(carried, 0, now->entity.id));
    }
}

TEST(every_ref_names_the_same_entity_or_none_whatever_becomes_of_the_slots)
{
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t random = seed;
        rt_room *room = open_room(graph_schema(3, 4 + rt_random_below(&random, 30)), "", NULL);
        admit(room, "ada", false);
        rt_look_from(room, 0, (rt_point){0});
        grow_graph(room, &random);
        const node *first = rt_next(room, 1, NULL);
        rt_id id = first ? first->entity.id : 0;
        rt_follow(room, 0, id);
        rt_send(room, rt_to_all(), 0, &id);
        uint32_t nodes = rt_count(room, 1) + 1 + rt_random_below(&random, seed % 2 ? 2 : 60);
        rt_room *carried = carry(room, graph_schema(1 << rt_random_below(&random, 12), nodes));
        assert_same_graph(room, carried);
        assert_int_equal(name_of(carried, carried->seats[0].followed), name_of(room, id));
        rt_post_head head;
        rt_id sent;
        rt_bytes post = rt_queue_blob(&carried->seats[0].outbox.queue, &(size_t){0});
        assert_true(rt_post_read(carried->schema, post, &head, &sent));
        assert_int_equal(name_of(carried, sent), name_of(room, id));
        /* Nor does a stale ref come to name what is spawned next. */
        node *spawned = rt_spawn(carried, 1, RT_NO_SEAT);
        for (const node *each = NULL; (each = rt_next(carried, 1, each));)
            assert_int_not_equal(each->next, spawned->entity.id);
        discard(carried);
    }
}

/* All but the version and the schema's hash. */
static void assert_same_bytes(rt_room *a, rt_room *b)
{
    rt_room_checkpoint(a);
    rt_room_checkpoint(b);
    assert_int_equal(a->checkpoint.bits, b->checkpoint.bits);
    assert_memory_equal(a->checkpoint.data + 9, b->checkpoint.data + 9, a->checkpoint.bits / 8 - 9);
}

static rt_room *play_scramble(uint64_t *random)
{
    rt_room *room = create_room(scramble_rules(*random % 3), *random, NULL, (rt_room_hooks){0});
    for (int i = 0; i < 400; i++)
        scramble_event(room, random);
    happen(room, RT_EVENT_CLAIM, 0, 9);
    happen(room, RT_EVENT_ROLLBACK, 0, 4);
    room->seats[0].nonce = *random;
    for (int i = 0; i < 100; i++)
        scramble_event(room, random);
    run_ticks(room, 1);
    return room;
}

TEST(a_room_carried_to_a_schema_that_only_adds_goes_on_the_same)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed;
        rt_room *room = play_scramble(&random);
        rt_rules *rules =
            make_rules(edit(room->schema->text, "spectators 2", "spectators 2\nlasting 9s"), NULL);
        rules->room = room->rules->room;
        memcpy(rules->entities, room->rules->entities, 2 * sizeof *rules->entities);
        memcpy(rules->handlers, room->rules->handlers, 2 * sizeof *rules->handlers);
        rt_room *carried = carry_under(room, rules, true);
        require(carried, "%s", why.text);
        for (uint64_t same = random, i = 0; i < 300; i++) {
            if (i % 100 == 0)
                assert_same_bytes(room, carried);
            scramble_event(room, &random);
            scramble_event(carried, &same);
        }
        assert_same_bytes(room, carried);
        discard(room);
        discard(carried);
    }
}

TEST(a_room_carried_to_other_ids_and_layouts_and_back_is_the_same)
{
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed;
        rt_room *played = play_scramble(&random);
        for (rt_timer timer = 2; timer <= played->timers.last_id; timer++)
            rt_cancel(played, timer);
        const char *text = played->schema->text;
        /* Without its code it sees more, so it settles once before the comparison. */
        rt_room *room = carry(played, edit(text, "spectators 2", "spectators 2\nrewind 500ms"));
        const char *other =
            edit(text, "entity Ship max 12", "entity Rock max 99 {}\nentity Ship max 70");
        other = edit(other, "struct Point {", "struct Point { tag: text max 3;");
        other = edit(other, "message Order", "message Hi from server {}\nmessage Order");
        rt_room *there = carry(room, edit(other, "spectators 2", "spectators 9\nrewind 900ms"));
        rt_room *back = carry(there, text);
        assert_same_bytes(room, back);
        rt_room *all[] = {played, room, there, back};
        for (size_t i = 0; i < RT_LENGTH(all); i++)
            discard(all[i]);
    }
}

TEST(a_damaged_checkpoint_or_the_wrong_old_schema_carries_nothing)
{
    rt_room *room = open_busy_yard("");
    rt_room_checkpoint(room);
    rt_bytes whole = rt_written(&room->checkpoint);
    rt_rules *rules = make_rules(YARD_SCHEMA "\nbots 1", NULL);
    const char *const schemas[] = {"", "game", "game yard", YARD_SCHEMA, YARD_SCHEMA};
    const size_t sizes[] = {whole.size, whole.size, whole.size, whole.size - 1, 3};
    for (size_t i = 0; i < RT_LENGTH(schemas); i++) {
        assert_null(rt_room_carry(rules, rt_bytes_of_text(schemas[i]),
                                  (rt_bytes){whole.data, sizes[i]}, false, (rt_room_hooks){0},
                                  &why));
        assert_contains(why.text, i < 2 ? "schema cannot be read" : "damaged");
    }
    rt_rules_destroy(rules);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fields_are_matched_by_name_and_new_ones_get_their_defaults),
        cmocka_unit_test(whatever_would_be_lost_is_named),
        cmocka_unit_test(a_value_that_the_tick_would_have_clamped_is_not_in_the_way),
        cmocka_unit_test(old_clients_are_in_the_way_only_while_people_are_seated),
        cmocka_unit_test(a_timer_is_in_the_way_if_its_subject_may_be_an_id_that_changes),
        cmocka_unit_test(waiting_posts_keep_their_numbers_under_the_new_schema),
        cmocka_unit_test(what_new_code_or_a_new_view_hides_is_hidden_at_once),
        cmocka_unit_test(history_is_kept_and_where_there_is_none_an_entity_has_stood_still),
        cmocka_unit_test(every_ref_names_the_same_entity_or_none_whatever_becomes_of_the_slots),
        cmocka_unit_test(a_room_carried_to_a_schema_that_only_adds_goes_on_the_same),
        cmocka_unit_test(a_room_carried_to_other_ids_and_layouts_and_back_is_the_same),
        cmocka_unit_test(a_damaged_checkpoint_or_the_wrong_old_schema_carries_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, close_room);
}
