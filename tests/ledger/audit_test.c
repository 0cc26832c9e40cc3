/* An export that has been tampered with fails, at the record that was. */
#include "ledger/stage.h"

#include "ledger/chain.h"

#include <stdio.h>

/* An export with a line for each record, and one for the rest of each page. */
typedef RT_ARRAY(char *) lines;

static player *ada;

static int play(void **state)
{
    (void)state;
    start_node(&(rt_sim_desc){0}, "", "");
    ada = join(1, (rt_client_desc){0});
    player *bob = join(2, (rt_client_desc){0});
    for (int32_t round = 1; round <= 3; round++, run_ms(900)) {
        rt_client_input(ada->client, &(Input){round});
        rt_client_input(bob->client, &(Input){round});
        Finish_post(ada->client, &(Finish){round});
    }
    leave(ada);
    leave(bob);
    return 0;
}

static lines export_lines(const char *player_id)
{
    rt_ledger_filter filter = {0};
    RT_SET_TEXT(filter.player, player_id);
    char *text = export_ledger(filter, 8);
    lines all = {0};
    json_error_t end;
    json_t *page;
    for (const char *at = text; (page = json_loads(at, JSON_DISABLE_EOF_CHECK, &end));
         at += end.position) {
        const json_t *records = json_object_get(page, "events");
        for (size_t i = 0; i < json_array_size(records); i++)
            RT_APPEND(all) = json_dumps(json_array_get(records, i), JSON_COMPACT);
        json_object_del(page, "events");
        RT_APPEND(all) = json_dumps(page, JSON_COMPACT);
        json_decref(page);
    }
    free(text);
    return all;
}

static void free_lines(lines all)
{
    for (uint32_t i = 0; i < all.count; i++)
        free(all.items[i]);
    free((void *)all.items);
}

/* 0 for a page's line. */
static uint64_t index_of(const char *line)
{
    return strncmp(line, "{\"index\":", 9) == 0 ? strtoull(line + 9, NULL, 10) : 0;
}

static rt_audit audit;

/* Of the lines before `end`, less the one at `skipped`. */
static const char *fault_in(lines all, uint32_t end, uint32_t skipped, rt_audit_desc desc)
{
    rt_writer text = {0};
    rt_write_bytes(&text, "\xef\xbb\xbf", 3);
    for (uint32_t i = 0; i < end; i++) {
        rt_write_bytes(&text, all.items[i], i == skipped ? 0 : strlen(all.items[i]));
        rt_write_bytes(&text, "\r\n", 2);
    }
    rt_write_bits(&text, 0, 8);
    const char *fault = audit_text((const char *)text.data, desc, &audit);
    free(text.data);
    return fault ? fault : "none";
}

static const char *fault_of(lines all)
{
    return fault_in(all, all.count, UINT32_MAX, (rt_audit_desc){0});
}

static void swap(lines all, uint32_t first)
{
    char *line = all.items[first];
    all.items[first] = all.items[first + 1];
    all.items[first + 1] = line;
}

TEST(a_missing_or_swapped_record_is_named_with_or_without_a_filter)
{
    for (int is_filtered = 0; is_filtered <= 1; is_filtered++) {
        lines all = export_lines(is_filtered ? ada->id : "");
        assert_string_equal(fault_of(all), "none");
        assert_true(audit.records > 8 && audit.is_whole);
        for (uint32_t i = 0; i < all.count; i++) {
            uint64_t index = index_of(all.items[i]);
            const char *fault = fault_in(all, all.count, i, (rt_audit_desc){0});
            assert_string_not_equal(fault, "none");
            if (!index)
                continue;
            assert_contains(fault, "is missing");
            assert_int_equal(audit.faulty_index, index);
            swap(all, i);
            assert_string_not_equal(fault_of(all), "none");
            assert_int_equal(audit.faulty_index, index);
            swap(all, i);
        }
        free_lines(all);
    }
}

TEST(any_changed_character_is_noticed_at_its_record)
{
    enum { STRIDE = 23 };
    lines all = export_lines(ada->id);
    for (uint32_t i = 0; i < all.count; i++) {
        uint64_t index = index_of(all.items[i]);
        for (size_t at = 12 + i; at < strlen(all.items[i]); at += STRIDE) {
            char *letter = &all.items[i][at], was = *letter;
            *letter = was == '1' ? '2' : '1';
            const char *fault = fault_of(all);
            *letter = was;
            assert_string_not_equal(fault, "none");
            if (index && !strstr(fault, "not JSON"))
                assert_int_equal(audit.faulty_index, index);
        }
    }
    free_lines(all);
}

TEST(a_changed_index_is_reported_as_the_one_that_it_was)
{
    lines all = export_lines("");
    all.items[2][strlen("{\"index\":")] = '7';
    assert_contains(fault_of(all), "record 3 was changed");
    free_lines(all);
}

TEST(an_export_that_is_cut_short_passes_only_as_a_part)
{
    lines all = export_lines("");
    for (uint32_t end = 1; end < all.count; end += 4) {
        assert_contains(fault_in(all, end, UINT32_MAX, (rt_audit_desc){0}),
                        "records may be missing");
        assert_string_equal(fault_in(all, end, UINT32_MAX, (rt_audit_desc){.takes_part = true}),
                            "none");
        assert_false(audit.is_whole);
    }
    assert_contains(fault_of((lines){all.items + 9, all.count - 9, 0}), "does not start");
    assert_contains(fault_in(all, 0, 0, (rt_audit_desc){.takes_part = true}), "empty");
    free_lines(all);
}

/* What someone with this key could put in place of the line. */
static void sign_anew(char **line, const rt_notary *notary, const char *member, json_t *value)
{
    json_t *record = json_loads(*line, 0, NULL), *event = json_object_get(record, "event");
    rt_chain_head head = {.index = index_of(*line) - 1};
    assert_true(RT_READ_MEMBER(record, "previous", head.hash));
    json_object_set_new(event, member, value);
    rt_draft draft = {0};
    rt_writer text = {0};
    rt_write_canonical(&draft.event, event);
    rt_seal_draft(notary, &draft, &head, &text);
    rt_write_bits(&text, 0, 8);
    free(*line);
    *line = (char *)text.data;
    free(draft.event.data);
    json_decref(record);
}

static uint32_t find_line(lines all, const char *part)
{
    uint32_t i = 0;
    while (i < all.count && !strstr(all.items[i], part))
        i++;
    require(i < all.count, "no line has %s", part);
    return i;
}

TEST(a_record_that_is_signed_anew_is_noticed)
{
    rt_key_pair key;
    rt_notary stranger;
    rt_key_pair_init(&key, NULL);
    rt_notary_init(&stranger, &key);
    lines all = export_lines("");
    rt_audit_desc pinned = {(const void *)stranger.ledger.public_key, .key_count = 1};
    assert_contains(fault_in(all, all.count, UINT32_MAX, pinned),
                    "record 1 is signed by another key");

    uint32_t score = find_line(all, "\"kind\":\"score\"");
    sign_anew(&all.items[score], &stranger, "score", json_integer(9999));
    assert_contains(fault_of(all), "signed by another key");
    assert_int_equal(audit.faulty_index, index_of(all.items[score]));
    sign_anew(&all.items[score], &sim->notary, "score", json_integer(9999));
    assert_contains(fault_of(all), "of another chain");
    free_lines(all);
}

TEST(even_the_server_cannot_put_updates_in_a_players_mouth)
{
    lines all = export_lines(ada->id);
    assert_string_equal(fault_of(all), "none");
    assert_int_equal(audit.players.signed_updates, audit.players.updates);
    rt_audit_desc part = {.takes_part = true};
    uint32_t at = find_line(all, "\"statements\"");
    assert_string_equal(fault_in(all, at + 1, UINT32_MAX, part), "none");
    sign_anew(&all.items[at], &sim->notary, "updates", json_pack("[s]", "AWQAAAAHAA"));
    assert_string_equal(fault_in(all, at + 1, UINT32_MAX, part), "none");
    assert_true(audit.players.signed_updates < audit.players.updates);
    sign_anew(&all.items[at], &sim->notary, "room", json_integer(12345));
    assert_contains(fault_in(all, at + 1, UINT32_MAX, part), "statement that its key did not sign");
    at = find_line(all, "\"grants\"");
    sign_anew(&all.items[at], &sim->notary, "player", json_string("sui:0x00"));
    assert_contains(fault_in(all, at + 1, UINT32_MAX, part), "wallet did not sign");
    free_lines(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_or_swapped_record_is_named_with_or_without_a_filter),
        cmocka_unit_test(any_changed_character_is_noticed_at_its_record),
        cmocka_unit_test(a_changed_index_is_reported_as_the_one_that_it_was),
        cmocka_unit_test(an_export_that_is_cut_short_passes_only_as_a_part),
        cmocka_unit_test(a_record_that_is_signed_anew_is_noticed),
        cmocka_unit_test(even_the_server_cannot_put_updates_in_a_players_mouth),
    };
    return cmocka_run_group_tests(tests, play, end_node);
}
