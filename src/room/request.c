#include "room/request.h"

#include "base/text.h"

#include <stdlib.h>

#define WRITE_TEXT(out, field) \
    rt_write_blob((out), (rt_bytes){(const uint8_t *)(field), strnlen((field), sizeof(field))})
#define READ_TEXT(in, field) rt_read_text((in), (field), sizeof(field))
#define IS_TEXT(field) rt_fits_field((field), sizeof(field))

static void write_integer(rt_writer *out, int64_t value)
{
    rt_write_varint(out, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

static int64_t unfold(uint64_t folded)
{
    return (int64_t)(folded >> 1 ^ (folded & 1 ? UINT64_MAX : 0));
}

static int64_t read_integer(rt_reader *in)
{
    return unfold(rt_read_varint(in));
}

static int32_t read_small_integer(rt_reader *in)
{
    return (int32_t)unfold(rt_read_bounded(in, UINT32_MAX));
}

static void write_rows(rt_writer *out, const rt_store_row *rows, uint32_t count)
{
    rt_write_varint(out, count);
    for (uint32_t i = 0; i < count; i++) {
        const rt_store_row *row = &rows[i];
        WRITE_TEXT(out, row->player);
        WRITE_TEXT(out, row->game);
        WRITE_TEXT(out, row->text);
        write_integer(out, row->amount);
        rt_write_varint(out, row->rank);
        rt_write_varint(out, row->arrival);
        rt_write_varint(out, row->until_ms);
        rt_write_varint(out, row->games);
        write_integer(out, row->change);
        rt_write_varint(out, row->team);
        rt_write_varint(out, row->placing);
    }
}

static void read_rows(rt_reader *in, rt_store_rows *rows)
{
    rows->count = 0;
    for (uint32_t left = rt_read_bounded(in, RT_MAX_RATED_PLAYERS); left && !in->failed; left--) {
        rt_store_row row = {0};
        READ_TEXT(in, row.player);
        READ_TEXT(in, row.game);
        READ_TEXT(in, row.text);
        row.amount = read_integer(in);
        row.rank = rt_read_varint(in);
        row.arrival = rt_read_varint(in);
        row.until_ms = rt_read_varint(in);
        row.games = rt_read_bounded(in, UINT32_MAX);
        row.change = read_small_integer(in);
        row.team = rt_read_bounded(in, UINT32_MAX);
        row.placing = rt_read_bounded(in, UINT32_MAX);
        RT_APPEND(*rows) = row;
    }
}

void rt_store_write_request(rt_writer *out, const rt_store_request *request)
{
    rt_write_varint(out, request->verb);
    rt_write_varint(out, request->if_version | request->board.lowest_first << 1 |
                             request->asymmetric << 2);
    rt_write_varint(out, request->board.policy);
    rt_write_varint(out, request->board.span);
    rt_write_varint(out, request->once.room);
    rt_write_varint(out, request->once.epoch);
    rt_write_varint(out, request->once.number);
    WRITE_TEXT(out, request->game);
    WRITE_TEXT(out, request->player);
    WRITE_TEXT(out, request->key);
    WRITE_TEXT(out, request->text);
    rt_write_varint(out, request->version);
    write_integer(out, request->amount);
    write_integer(out, request->board.period);
    rt_write_varint(out, request->rank);
    write_integer(out, request->after.score);
    rt_write_varint(out, request->after.arrival);
    rt_write_varint(out, request->count);
    rt_write_varint(out, request->until_ms);
    rt_write_blob(out, request->value);
    write_rows(out, request->rows, request->row_count);
}

bool rt_store_read_request(rt_bytes bytes, rt_store_request *request, rt_store_rows *rows)
{
    rt_reader in = rt_reader_of(bytes);
    *request = (rt_store_request){.verb = rt_read_bounded(&in, RT_STORE_VERB_COUNT - 1)};
    uint32_t flags = rt_read_bounded(&in, 7);
    request->if_version = flags & 1;
    request->board.lowest_first = flags & 2;
    request->asymmetric = flags & 4;
    request->board.policy = rt_read_bounded(&in, RT_BOARD_SUM);
    request->board.span = rt_read_bounded(&in, RT_BOARD_WEEKLY);
    request->once.room = rt_read_varint(&in);
    request->once.epoch = rt_read_bounded(&in, UINT32_MAX);
    request->once.number = rt_read_varint(&in);
    READ_TEXT(&in, request->game);
    READ_TEXT(&in, request->player);
    READ_TEXT(&in, request->key);
    READ_TEXT(&in, request->text);
    request->version = rt_read_varint(&in);
    request->amount = read_integer(&in);
    request->board.period = read_small_integer(&in);
    request->rank = rt_read_varint(&in);
    request->after.score = read_integer(&in);
    request->after.arrival = rt_read_varint(&in);
    request->count = rt_read_bounded(&in, UINT32_MAX);
    request->until_ms = rt_read_varint(&in);
    request->value = rt_read_blob(&in);
    read_rows(&in, rows);
    request->rows = rows->items;
    request->row_count = rows->count;
    return rt_reader_done(&in);
}

void rt_store_write_answer(rt_writer *out, const rt_store_answer *answer)
{
    rt_write_varint(out, answer->verb);
    rt_write_varint(out, answer->status);
    rt_write_varint(out, answer->version);
    write_integer(out, answer->amount);
    rt_write_varint(out, answer->rank);
    rt_write_varint(out, answer->total);
    write_integer(out, answer->period);
    rt_write_blob(out, answer->value);
    write_rows(out, answer->rows, answer->row_count);
}

void rt_store_write_event(rt_writer *out, uint64_t index, rt_bytes record)
{
    rt_write_varint(out, index);
    rt_write_blob(out, record);
}

bool rt_store_read_answer(rt_bytes bytes, rt_store_answer *answer, rt_store_rows *rows)
{
    rt_reader in = rt_reader_of(bytes);
    *answer = (rt_store_answer){.verb = rt_read_bounded(&in, RT_STORE_VERB_COUNT - 1)};
    answer->status = rt_read_bounded(&in, RT_STORE_STATUS_COUNT - 1);
    answer->version = rt_read_varint(&in);
    answer->amount = read_integer(&in);
    answer->rank = rt_read_varint(&in);
    answer->total = rt_read_varint(&in);
    answer->period = read_small_integer(&in);
    answer->value = rt_read_blob(&in);
    read_rows(&in, rows);
    answer->rows = rows->items;
    answer->row_count = rows->count;
    return rt_reader_done(&in);
}

enum { WRITES = 1, GAME = 2, PLAYER = 4, KEY = 8, COUNT = 16, ROOM = 32 };

static const uint8_t traits[RT_STORE_VERB_COUNT] = {
    [RT_STORE_READ] = GAME | KEY,
    [RT_STORE_WRITE] = WRITES | GAME | KEY,
    [RT_STORE_DELETE] = WRITES | GAME | KEY,
    [RT_STORE_ADD] = WRITES | GAME | KEY,
    [RT_STORE_SCORE] = WRITES | GAME | KEY | PLAYER,
    [RT_STORE_UNRANK] = WRITES | GAME | KEY | PLAYER,
    [RT_STORE_PAGE] = GAME | KEY | COUNT,
    [RT_STORE_AROUND] = GAME | KEY | PLAYER,
    [RT_STORE_RATINGS] = GAME,
    [RT_STORE_RATE] = WRITES | GAME,
    [RT_STORE_BAN] = WRITES | PLAYER,
    [RT_STORE_LIFT] = WRITES | PLAYER,
    [RT_STORE_BANNED] = PLAYER,
    [RT_STORE_BANS] = COUNT,
    [RT_STORE_SETTLE] = WRITES | ROOM,
    [RT_STORE_END] = WRITES | ROOM,
    [RT_STORE_SPEND] = WRITES | GAME | KEY,
    [RT_STORE_CLAIM] = WRITES | KEY,
    [RT_STORE_APPEND] = WRITES | GAME,
    [RT_STORE_PRUNE] = WRITES,
};

bool rt_fits_field(const char *text, size_t capacity)
{
    size_t size = text ? strnlen(text, capacity) : capacity;
    return size < capacity && rt_text_valid_bytes(text, size) == size;
}

static bool rows_valid(const rt_store_request *request)
{
    if (request->row_count > RT_MAX_RATED_PLAYERS)
        return false;
    for (uint32_t i = 0; i < request->row_count; i++) {
        const rt_store_row *row = &request->rows[i];
        if (!IS_TEXT(row->player) || !IS_TEXT(row->game) || !IS_TEXT(row->text))
            return false;
    }
    return true;
}

static bool suits_verb(const rt_store_request *request)
{
    switch (request->verb) {
    case RT_STORE_CALL:
        return false;
    case RT_STORE_SPEND:
        return request->amount > 0;
    case RT_STORE_CLAIM:
        return request->until_ms >> 48 == 0;
    case RT_STORE_EVENTS:
        return request->count <= RT_MAX_PAGE_EVENTS;
    case RT_STORE_PRUNE:
        return request->amount >= 0 && request->amount <= INT32_MAX;
    default:
        return request->count <= RT_MAX_PAGE_ROWS;
    }
}

bool rt_store_request_valid(const rt_store_request *request)
{
    if ((unsigned)request->verb >= RT_STORE_VERB_COUNT || !suits_verb(request))
        return false;
    unsigned has = WRITES | (request->game[0] ? GAME : 0) | (request->player[0] ? PLAYER : 0) |
                   (request->key[0] ? KEY : 0) | (request->count ? COUNT : 0) |
                   (request->once.room ? ROOM : 0);
    return !(traits[request->verb] & ~has) && IS_TEXT(request->game) && IS_TEXT(request->player) &&
           IS_TEXT(request->key) && IS_TEXT(request->text) &&
           request->value.size <= RT_MAX_RECORD_BYTES + RT_RECORD_SPARE_BYTES &&
           (unsigned)request->board.policy <= RT_BOARD_SUM &&
           (unsigned)request->board.span <= RT_BOARD_WEEKLY && request->once.number <= INT64_MAX &&
           request->until_ms <= INT64_MAX && request->after.arrival < INT64_MAX &&
           request->rank <= INT64_MAX && rows_valid(request);
}

static int compare_players(const void *a, const void *b)
{
    const char *left = *(char *const *)a;
    const char *right = *(char *const *)b;
    int order = strcmp(left, right);
    return order ? order : (left > right) - (left < right);
}

bool rt_blank_repeated_players(rt_store_row *rows, uint32_t count)
{
    char **players = RT_NEW(char *, count + 1);
    for (uint32_t i = 0; i < count; i++)
        players[i] = rows[i].player;
    qsort(players, count, sizeof *players, compare_players);
    bool found = false;
    for (uint32_t i = count; i > 1; i--)
        if (*players[i - 1] && strcmp(players[i - 1], players[i - 2]) == 0) {
            *players[i - 1] = '\0';
            found = true;
        }
    free(players);
    return found;
}

bool rt_store_verb_writes(rt_store_verb verb)
{
    return traits[verb] & WRITES;
}

bool rt_store_keeps_receipt(const rt_store_request *request)
{
    return request->once.room && (traits[request->verb] & (WRITES | ROOM)) == WRITES;
}

const char *rt_store_status_text(rt_store_status status)
{
    static const char *const texts[RT_STORE_STATUS_COUNT] = {
        "done",
        "there is no such entry",
        "the record has another version",
        "the sum does not fit in 64 bits",
        "a field of the request is empty, too long or out of range",
        "too many requests are waiting for the database",
        "the database is locked by another program",
        "the disk is full",
        "the disk failed, or the database is damaged",
        "the room has moved to another node",
        "the database cannot be reached; try again",
        "Redis's memory is full",
        "the ledger has reached its quota",
    };
    return (unsigned)status < RT_STORE_STATUS_COUNT ? texts[status] : "unknown";
}
