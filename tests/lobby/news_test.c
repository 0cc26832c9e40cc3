/* The bytes that the nodes of a cluster exchange, and that its Redis keeps. */
#include "base/testing.h"

#include "lobby/news.h"

#define GOLDEN(text) ((rt_bytes){(const uint8_t *)(text), sizeof(text) - 1})
#define ZEROS_8 "\0\0\0\0\0\0\0\0"

static void assert_written(rt_writer *out, rt_bytes golden)
{
    assert_int_equal(out->bits / 8, golden.size);
    assert_memory_equal(out->data, golden.data, golden.size);
    free(out->data);
}

static rt_reader after_letter(rt_bytes news, size_t cut_bytes)
{
    return rt_reader_of((rt_bytes){news.data + 1, news.size - 1 - cut_bytes});
}

TEST(a_nodes_card_has_these_bytes)
{
    const rt_bytes golden = GOLDEN("N\x07\0\0\0\0\0\0\0\x08http://a\x02"
                                   "eu\x04\x05\x06\xac\x02\x05\x01\x01g\x09\0\0\0\0\0\0\0");
    rt_node_card card;
    rt_reader in = after_letter(golden, 0);
    assert_true(rt_read_node_card(&in, &card));
    assert_string_equal(card.region, "eu");
    assert_true(card.id == 7 && card.workers == 4 && card.rooms == 5 && card.players == 6 &&
                card.load_us == 300);
    assert_true(card.is_ready && !card.is_draining && card.is_full && card.games[0].code == 9);
    rt_writer out = {0};
    rt_write_node_card(&out, &card);
    assert_written(&out, golden);
}

TEST(a_rooms_card_has_these_bytes_and_none_may_be_missing)
{
    const rt_bytes golden =
        GOLDEN("R00000000000000ab00000002"
               "\x03\x09\0\0\0\0\0\0\0\x04\0\0\0\0\0\0\0\x05\x4d\x06\0\0\0"
               "\x01g\x2a\x03\x02\x01\x02\x01\0\0\0\0\0\0" ZEROS_8
               "\x2a\0\0\0\0\0\0\0" ZEROS_8 ZEROS_8 ZEROS_8 "\x04\0\0\0\x01\0\0\0"
               "\x01\0\0\x01\0\0\0\0\0\0" ZEROS_8 "\xdc\x05\0\0\x01\x08\0\0\0\0\0\0\0\x01o\x01"
               "f\0");
    rt_room_card card;
    for (size_t cut = golden.size; cut-- > 0;) {
        rt_reader in = after_letter(golden, cut);
        assert_int_equal(rt_read_room_card(&in, &card), cut == 0);
    }
    const rt_tenure *tenure = &card.tenure;
    assert_true(tenure->owner == 0xab && tenure->term == 2 && tenure->heir == 3 &&
                tenure->code == 9 && tenure->region == 4);
    assert_true(tenure->rested_ms == 5 && tenure->can_carry && !tenure->has_landed &&
                tenure->is_current && tenure->unfit_codes[0] == 6);
    assert_true(card.listing.id == 42 && card.listing.players == 3 && card.listing.open[0] &&
                !card.listing.open[1] && card.recorded);
    assert_true(card.charter.expected == 4 && card.charter.is_private && card.coming[0] == 1 &&
                card.coming_to_team[1] == 1);
    assert_true(card.rating == 1500 && card.awaited == 1 && card.schema_hash == 8 &&
                card.facts.data[0] == 'f');
    rt_writer out = {0};
    rt_write_room_card(&out, RT_NEWS_ROOM, &card);
    assert_written(&out, golden);
}

TEST(a_join_on_its_way_has_these_bytes)
{
    const rt_bytes golden = GOLDEN("A\x01\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0\x03\0\0\0\0\0\0\0"
                                   "\x04\x05\0\x06\x01\x01p\x01n\x01t\x07\x01j");
    rt_hop hop;
    rt_reader in = after_letter(golden, 0);
    assert_true(rt_read_hop(&in, &hop));
    assert_true(hop.origin == 1 && hop.key == 2 && hop.network == 3 && hop.failed_room == 4 &&
                hop.room == 5);
    assert_true(hop.team == RT_NO_TEAM && hop.tries == 6 && hop.has_place &&
                hop.place.since_ms == 7);
    rt_writer out = {0};
    rt_write_hop(&out, &hop);
    assert_written(&out, golden);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_nodes_card_has_these_bytes),
        cmocka_unit_test(a_rooms_card_has_these_bytes_and_none_may_be_missing),
        cmocka_unit_test(a_join_on_its_way_has_these_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
