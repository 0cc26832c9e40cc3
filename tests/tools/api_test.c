/* <roomtick/testing.h>, as another framework uses it. commands.test.mjs has its failures. */
#include "shop.h"

#include <roomtick/testing.h>

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { TAKINGS, BACKEND };

static void create(rt_room *room)
{
    State_of(room)->roll = rt_random_int(room, 0, 1000000);
    rt_hold_seats(room, 2000, false);
    rt_add_to_counter(room, RT_WHOLE_GAME, "takings", 0, TAKINGS);
    rt_call_backend(room, "/open", NULL, BACKEND);
}

static void close_shop(rt_room *room)
{
    rt_add_to_counter(room, RT_WHOLE_GAME, "takings", 100, TAKINGS);
}

static void answer(rt_room *room, const rt_answer *given)
{
    if (given->tag == TAKINGS)
        State_of(room)->takings = (int32_t)given->amount;
    else
        State_of(room)->backend_failed = given->outcome == RT_OUTCOME_FAILED;
}

static void admit(rt_room *room, const rt_applicant *applicant)
{
    if (strcmp(applicant->player, "user:Eve") == 0)
        rt_reject(room, "not you");
}

static void join(rt_room *room, rt_seat seat)
{
    Buyer_spawn(room, seat);
}

static void steer(Buyer *buyer, const Input *input, const Step *step)
{
    (void)step;
    buyer->x += input->dx;
}

static void on_buy(rt_room *room, rt_seat from, const Buy *buy, BuyReply *reply)
{
    Buyer *buyer = Buyer_of(room, from);
    int32_t cost = buy->count * Options_of(room)->price;
    if (cost > buyer->coins) {
        rt_reject(room, "too dear");
        return;
    }
    reply->left = buyer->coins -= cost;
    Sold_send(room, rt_to_others(from), &(Sold){buy->count});
    rt_add_to_counter(room, RT_WHOLE_GAME, "takings", cost, TAKINGS);
}

static void on_shout(rt_room *room, rt_seat from, const Shout *shout)
{
    Heard heard;
    RT_SET_TEXT(heard.text, shout->text);
    Heard_send(room, rt_to_others(from), &heard);
}

static void on_quit(rt_room *room, rt_seat from, const Quit *quit)
{
    (void)quit;
    Sold_send(room, rt_to_seat(from), &(Sold){9});
    rt_kick(room, from, NULL);
}

RT_GAME(.create = create, .close = close_shop, .answer = answer, .admit = admit, .join = join,
        .steer_Buyer = steer, .on_Buy = on_buy, .on_Shout = on_shout, .on_Quit = on_quit)

static void an_input_stands_and_waiting_rounds_up_to_ticks(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    Buyer_of(room, ada)->x = 100;
    RT_TEST_INPUT(room, ada, .dx = -1);
    rt_test_ticks(room, 25);
    assert_int_equal(Buyer_of(room, ada)->x, 75);
    rt_test_wait(room, 101);
    assert_int_equal(rt_tick(room), 27);
    rt_test_destroy(room);
}

static void the_seed_decides_the_random_numbers(void **state)
{
    (void)state;
    rt_room *rooms[] = {RT_TEST_ROOM(.seed = 1), RT_TEST_ROOM(.seed = 1), RT_TEST_ROOM(.seed = 2)};
    assert_int_equal(State_of(rooms[0])->roll, State_of(rooms[1])->roll);
    assert_int_not_equal(State_of(rooms[0])->roll, State_of(rooms[2])->roll);
    for (int i = 0; i < 3; i++)
        rt_test_destroy(rooms[i]);
}

static void a_refused_join_says_why(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM();
    assert_int_equal(rt_test_join(room, "Eve"), RT_NO_SEAT);
    assert_string_equal(rt_test_refusal(room), "not you");
    assert_int_equal(rt_test_join(room, "Ada"), 0);
    assert_null(rt_test_refusal(room));
    assert_int_equal(rt_test_join(room, "Bob"), 1);
    assert_int_equal(rt_test_join(room, "Cy"), RT_NO_SEAT);
    assert_string_equal(rt_test_refusal(room), "the room has no free seat");
    rt_seat cy = rt_test_watch(room, "Cy");
    assert_false(RT_TEST_SEND(room, cy, Quit));
    assert_string_equal(rt_test_refusal(room), "spectators cannot send messages");
    rt_test_destroy(room);
}

static void messages_reach_whom_they_are_for_in_order(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM(.options = "price=2");
    rt_seat ada = rt_test_join(room, "Ada");
    rt_seat bob = rt_test_join(room, "Bob");
    assert_int_equal(RT_TEST_ASK(room, ada, Buy, .count = 1)->left, 10);
    assert_true(RT_TEST_SEND(room, ada, Shout, .text = "cheap"));
    assert_int_equal(RT_TEST_ASK(room, ada, Buy, .count = 4)->left, 2);
    assert_null(RT_TEST_ASK(room, ada, Buy, .count = 2));
    assert_string_equal(rt_test_refusal(room), "too dear");

    assert_null(RT_TEST_RECEIVE(room, ada, Sold));
    assert_string_equal(RT_TEST_RECEIVE(room, bob, Heard)->text, "cheap");
    assert_int_equal(RT_TEST_RECEIVE(room, bob, Sold)->count, 1);
    assert_int_equal(RT_TEST_RECEIVE(room, bob, Sold)->count, 4);
    assert_null(RT_TEST_RECEIVE(room, bob, Sold));

    RT_TEST_SEND(room, bob, Quit);
    assert_int_equal(rt_seat_count(room), 1);
    assert_int_equal(RT_TEST_RECEIVE(room, bob, Sold)->count, 9);
    rt_test_destroy(room);
}

static void a_seat_that_is_away_gets_its_messages_later_or_is_given_up(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    rt_seat bob = rt_test_join(room, "Bob");
    rt_test_set_away(room, bob, true);
    RT_TEST_SEND(room, ada, Buy, .count = 1);
    assert_null(RT_TEST_RECEIVE(room, bob, Sold));
    rt_test_set_away(room, bob, false);
    assert_non_null(RT_TEST_RECEIVE(room, bob, Sold));

    rt_test_set_away(room, bob, true);
    rt_test_wait(room, 1900);
    assert_int_equal(rt_seat_count(room), 2);
    rt_test_wait(room, 100);
    assert_int_equal(rt_seat_count(room), 1);
    rt_test_destroy(room);
}

static void storage_answers_and_outlasts_the_room(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM();
    assert_true(State_of(room)->backend_failed);
    rt_seat ada = rt_test_join(room, "Ada");
    RT_TEST_SEND(room, ada, Buy, .count = 2);
    assert_int_equal(State_of(room)->takings, 10);
    assert_false(rt_test_is_closed(room));
    rt_test_leave(room, ada);
    assert_true(rt_test_is_closed(room));
    rt_test_ticks(room, 1);

    room = RT_TEST_ROOM(.after = room);
    assert_int_equal(State_of(room)->takings, 110);
    rt_test_destroy(room);
}

static void people_act_on_what_they_own(void **state)
{
    (void)state;
    rt_room *room = RT_TEST_ROOM();
    rt_seat ada = rt_test_join(room, "Ada");
    rt_test_wait(room, 5000);
    rt_seat bob = rt_test_join(room, "Bob");
    assert_int_equal(rt_host_seat(room), ada);
    const Sign *sign = RT_TEST_SPAWN(room, bob, Sign, .price = 3);
    assert_int_equal(sign->price, 3);
    assert_false(rt_test_write(room, ada, sign, &(Sign){.price = 4}));
    assert_false(rt_test_despawn(room, ada, sign));
    assert_true(rt_test_give(room, bob, sign, ada));
    assert_true(rt_test_write(room, ada, sign, &(Sign){.price = 5}));
    assert_true(rt_test_write(room, ada, sign, &(Sign){.price = 6}));
    assert_int_equal(sign->price, 6);
    assert_true(rt_test_despawn(room, ada, sign));
    assert_int_equal(Sign_count(room), 0);

    assert_true(rt_test_give(room, ada, State_of(room), bob));
    rt_test_ticks(room, 1);
    assert_int_equal(rt_host_seat(room), bob);
    RT_TEST_SEND(room, bob, Wave, .times = 2);
    assert_int_equal(RT_TEST_RECEIVE(room, ada, Wave)->from, bob);
    rt_test_destroy(room);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_input_stands_and_waiting_rounds_up_to_ticks),
        cmocka_unit_test(the_seed_decides_the_random_numbers),
        cmocka_unit_test(a_refused_join_says_why),
        cmocka_unit_test(messages_reach_whom_they_are_for_in_order),
        cmocka_unit_test(a_seat_that_is_away_gets_its_messages_later_or_is_given_up),
        cmocka_unit_test(people_act_on_what_they_own),
        cmocka_unit_test(storage_answers_and_outlasts_the_room),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
