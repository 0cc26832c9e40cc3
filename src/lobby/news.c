#include "lobby/news.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_COUNT = 2 * RT_MAX_SEATS };

static void write_text(rt_writer *out, const char *text)
{
    rt_write_blob(out, rt_bytes_of_text(text));
}

/* As one byte, the first in its lowest bit. */
#define WRITE_FLAGS(out, ...) write_flags(out, (const bool[8]){__VA_ARGS__})
static void write_flags(rt_writer *out, const bool flags[8])
{
    for (int i = 0; i < 8; i++)
        rt_write_flag(out, flags[i]);
}

#define READ_FLAGS(in, ...) read_flags(in, (bool *const[8]){__VA_ARGS__})
static void read_flags(rt_reader *in, bool *const flags[8])
{
    uint64_t byte = rt_read_bits(in, 8);
    for (int i = 0; i < 8 && flags[i]; i++)
        *flags[i] = byte >> i & 1;
}

static void write_counts(rt_writer *out, const uint16_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        rt_write_varint(out, counts[i]);
}

static void read_counts(rt_reader *in, uint16_t *counts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        counts[i] = (uint16_t)rt_read_bounded(in, MAX_COUNT);
}

uint64_t rt_read_hex(rt_reader *in, uint32_t digits)
{
    char text[RT_NODE_ID_DIGITS + 1] = "";
    rt_read_bytes(in, text, digits);
    rt_reader_require(in, strspn(text, "0123456789abcdef") == digits);
    return strtoull(text, NULL, 16);
}

void rt_begin_news(rt_writer *out, rt_news_kind kind)
{
    out->bits = 0;
    rt_write_bits(out, kind, 8);
}

void rt_write_node_card(rt_writer *out, const rt_node_card *card)
{
    rt_begin_news(out, RT_NEWS_NODE);
    rt_write_u64(out, card->id);
    write_text(out, card->url);
    write_text(out, card->region);
    rt_write_varint(out, card->workers);
    rt_write_varint(out, card->rooms);
    rt_write_varint(out, card->players);
    rt_write_varint(out, card->load_us);
    WRITE_FLAGS(out, card->is_ready, card->is_draining, card->is_full);
    rt_write_varint(out, card->game_count);
    for (uint32_t i = 0; i < card->game_count; i++) {
        write_text(out, card->games[i].name);
        rt_write_u64(out, card->games[i].code);
    }
}

bool rt_read_node_card(rt_reader *in, rt_node_card *card)
{
    card->id = rt_read_u64(in);
    rt_read_text(in, card->url, sizeof card->url);
    rt_read_text(in, card->region, sizeof card->region);
    card->workers = rt_read_bounded(in, RT_MAX_WORKERS);
    card->rooms = rt_read_bounded(in, UINT32_MAX);
    card->players = rt_read_bounded(in, UINT32_MAX);
    card->load_us = rt_read_varint(in);
    READ_FLAGS(in, &card->is_ready, &card->is_draining, &card->is_full);
    card->game_count = rt_read_bounded(in, RT_MAX_GAMES);
    for (uint32_t i = 0; i < card->game_count; i++) {
        rt_read_text(in, card->games[i].name, sizeof card->games[i].name);
        card->games[i].code = rt_read_u64(in);
    }
    return rt_reader_require(in, card->id && card->workers);
}

void rt_write_card_head(rt_writer *out, rt_news_kind kind, const rt_tenure *tenure)
{
    char head[RT_CARD_HEAD_BYTES + 1];
    snprintf(head, sizeof head, "%c%016" PRIx64 "%08" PRIx32, kind, tenure->owner, tenure->term);
    out->bits = 0;
    rt_write_bytes(out, head, RT_CARD_HEAD_BYTES);
}

void rt_write_room_card(rt_writer *out, rt_news_kind kind, const rt_room_card *card)
{
    const rt_tenure *tenure = &card->tenure;
    const rt_listing *listing = &card->listing;
    rt_write_card_head(out, kind, tenure);
    rt_write_varint(out, tenure->heir);
    rt_write_u64(out, tenure->code);
    rt_write_u64(out, tenure->region);
    rt_write_varint(out, tenure->rested_ms);
    WRITE_FLAGS(out, tenure->can_carry, tenure->has_landed, tenure->is_current, listing->open[0],
                listing->open[1], listing->locked, card->recorded);
    for (int i = 0; i < RT_MAX_UNFIT_CODES; i++)
        rt_write_varint(out, tenure->unfit_codes[i]);
    write_text(out, card->game);
    rt_write_varint(out, listing->id);
    write_counts(out, (const uint16_t[]){listing->players, listing->bots, listing->spectators}, 3);
    write_counts(out, listing->team_people, RT_MAX_PLANNED_TEAMS);
    rt_write_bytes(out, &card->charter, sizeof card->charter);
    write_counts(out, card->coming, 2);
    write_counts(out, card->coming_to_team, RT_MAX_PLANNED_TEAMS);
    rt_write_bits(out, (uint32_t)card->rating, 32);
    rt_write_varint(out, card->awaited);
    rt_write_u64(out, card->schema_hash);
    rt_write_blob(out, card->options);
    rt_write_blob(out, card->facts);
    rt_write_blob(out, card->booked);
}

bool rt_read_room_card(rt_reader *in, rt_room_card *card)
{
    *card = (rt_room_card){0};
    rt_tenure *tenure = &card->tenure;
    rt_listing *listing = &card->listing;
    tenure->owner = rt_read_hex(in, RT_NODE_ID_DIGITS);
    tenure->term = (uint32_t)rt_read_hex(in, 8);
    tenure->heir = rt_read_varint(in);
    tenure->code = rt_read_u64(in);
    tenure->region = rt_read_u64(in);
    tenure->rested_ms = rt_read_varint(in);
    READ_FLAGS(in, &tenure->can_carry, &tenure->has_landed, &tenure->is_current, &listing->open[0],
               &listing->open[1], &listing->locked, &card->recorded);
    for (int i = 0; i < RT_MAX_UNFIT_CODES; i++)
        tenure->unfit_codes[i] = rt_read_varint(in);
    rt_read_text(in, card->game, sizeof card->game);
    listing->id = rt_read_varint(in);
    read_counts(in, &listing->players, 1);
    read_counts(in, &listing->bots, 1);
    read_counts(in, &listing->spectators, 1);
    read_counts(in, listing->team_people, RT_MAX_PLANNED_TEAMS);
    rt_read_bytes(in, &card->charter, sizeof card->charter);
    read_counts(in, card->coming, 2);
    read_counts(in, card->coming_to_team, RT_MAX_PLANNED_TEAMS);
    card->rating = (int32_t)rt_read_bits(in, 32);
    card->awaited = rt_read_bounded(in, UINT32_MAX);
    card->schema_hash = rt_read_u64(in);
    card->options = rt_read_blob(in);
    card->facts = rt_read_blob(in);
    card->booked = rt_read_blob(in);
    return rt_reader_require(in,
                             listing->id && (!card->charter.id || card->charter.id == listing->id));
}

void rt_write_hop(rt_writer *out, const rt_hop *hop)
{
    rt_begin_news(out, RT_NEWS_ASK);
    rt_write_u64(out, hop->origin);
    rt_write_u64(out, hop->key);
    rt_write_u64(out, hop->network);
    rt_write_varint(out, hop->failed_room);
    rt_write_varint(out, hop->room);
    rt_write_varint(out, (uint32_t)(hop->team - RT_NO_TEAM));
    rt_write_varint(out, hop->tries);
    WRITE_FLAGS(out, hop->has_place);
    write_text(out, hop->place.identity.player);
    write_text(out, hop->place.identity.name);
    write_text(out, hop->place.new_token);
    rt_write_varint(out, hop->place.since_ms);
    rt_write_blob(out, hop->join);
}

bool rt_read_hop(rt_reader *in, rt_hop *hop)
{
    *hop = (rt_hop){.origin = rt_read_u64(in)};
    hop->key = rt_read_u64(in);
    hop->network = rt_read_u64(in);
    hop->failed_room = rt_read_varint(in);
    hop->room = rt_read_varint(in);
    hop->team = (int32_t)rt_read_bounded(in, RT_MAX_PLANNED_TEAMS) + RT_NO_TEAM;
    hop->tries = rt_read_bounded(in, UINT8_MAX);
    READ_FLAGS(in, &hop->has_place);
    rt_read_text(in, hop->place.identity.player, sizeof hop->place.identity.player);
    rt_read_text(in, hop->place.identity.name, sizeof hop->place.identity.name);
    rt_read_text(in, hop->place.new_token, sizeof hop->place.new_token);
    hop->place.since_ms = rt_read_varint(in);
    hop->join = rt_read_blob(in);
    return rt_reader_ok(in);
}
