#include "server/report.h"

#include "base/text.h"
#include "replay/room_json.h"
#include "server/words.h"

#include <stdlib.h>

typedef struct document {
    char *name;
    rt_queue text;
} document;

typedef struct printout {
    RT_ARRAY(document) documents;
    size_t bytes;
    rt_error *error; /* not empty once something is wrong */
} printout;

rt_report_order rt_report_order_of(uint64_t room, rt_report_kind kind, const char *document)
{
    rt_report_order order = {room, kind, ""};
    snprintf(order.document, sizeof order.document, "%s", document ? document : "");
    return order;
}

bool rt_is_document_name(const char *name)
{
    char printable[RT_MAX_DOCUMENT_NAME_BYTES + 1];
    RT_SET_TEXT(printable, name);
    rt_text_make_printable(printable);
    return strcmp(name, printable) == 0 &&
           rt_text_valid_bytes(name, strlen(name)) == strlen(name) && !strpbrk(name, "/\\") &&
           !strstr(name, "..") && *name && strcmp(name, ".") != 0;
}

static const document *find_document(const printout *all, const char *name)
{
    for (uint32_t i = 0; i < all->documents.count; i++)
        if (strcmp(all->documents.items[i].name, name) == 0)
            return &all->documents.items[i];
    return NULL;
}

static void start_document(printout *all, const char *name)
{
    if (!rt_is_document_name(name))
        rt_fail(all->error, RT_ERROR_INVALID,
                "the document \"%.200s\" needs a plain file name, of at most %d bytes", name,
                RT_MAX_DOCUMENT_NAME_BYTES);
    else if (find_document(all, name))
        rt_fail(all->error, RT_ERROR_INVALID, "the document %s is started twice", name);
    else if (all->documents.count == RT_MAX_DOCUMENTS)
        rt_fail(all->error, RT_ERROR_INVALID, "there are over %d documents", RT_MAX_DOCUMENTS);
    else
        RT_APPEND(all->documents) = (document){.name = rt_duplicate(name, strlen(name))};
}

static void append(printout *all, const char *text)
{
    all->bytes += strlen(text);
    if (all->documents.count == 0)
        rt_fail(all->error, RT_ERROR_INVALID, "`describe` must call rt_document before it prints");
    else if (all->bytes > RT_MAX_REPORT_BYTES)
        rt_fail(all->error, RT_ERROR_INVALID, "the documents have over %d MiB",
                RT_MAX_REPORT_BYTES >> 20);
    else
        rt_queue_push(&all->documents.items[all->documents.count - 1].text, rt_bytes_of_text(text));
}

static char *quote(const char *text)
{
    json_t *string = rt_json_text(text);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    json_decref(string);
    return quoted;
}

static void take_print(void *context, rt_printing what, const char *text)
{
    printout *all = context;
    text = text ? text : "";
    if (*all->error->text)
        return;
    char *quoted = what == RT_PRINT_TEXT ? quote(text) : NULL;
    if (what == RT_PRINT_NAME)
        start_document(all, text);
    else
        append(all, quoted ? quoted : text);
    free(quoted);
}

static bool parses(const document *one, rt_error *error)
{
    rt_bytes text = rt_queue_from(&one->text, 0);
    json_error_t fault;
    json_t *value = json_loadb((const char *)text.data, text.size,
                               JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    if (!value)
        rt_fail(error, RT_ERROR_INVALID, "the document %s is not JSON: line %d, column %d: %s",
                one->name, fault.line, fault.column, fault.text);
    json_decref(value);
    return value != NULL;
}

/* The game's own text goes out, so that its numbers and its layout stay as they are. */
static void write_document(FILE *out, const document *one, rt_report_kind kind)
{
    rt_bytes text = rt_queue_from(&one->text, 0);
    if (kind == RT_REPORT_FILES) {
        json_t *file = json_pack("{ss ss%}", "name", one->name, "text", text.data, text.size);
        json_dumpf(file, out, JSON_COMPACT);
        json_decref(file);
        return;
    }
    char *name = quote(one->name);
    if (kind == RT_REPORT_DOCUMENTS)
        fprintf(out, "%s:", name);
    free(name);
    fwrite(text.data, 1, text.size, out);
}

static rt_report_outcome write_documents(FILE *out, const printout *all,
                                         const rt_report_order *order)
{
    if (order->kind == RT_REPORT_DOCUMENT) {
        const document *one = find_document(all, order->document);
        if (!one) {
            rt_fail(all->error, RT_ERROR_INVALID, "the room has no document %s", order->document);
            return RT_REPORT_MISSING;
        }
        write_document(out, one, order->kind);
        return parses(one, all->error) ? RT_REPORT_MADE : RT_REPORT_FAILED;
    }
    fputc(order->kind == RT_REPORT_FILES ? '[' : '{', out);
    for (uint32_t i = 0; i < all->documents.count; i++) {
        if (!parses(&all->documents.items[i], all->error))
            return RT_REPORT_FAILED;
        fputs(i ? "," : "", out);
        write_document(out, &all->documents.items[i], order->kind);
    }
    fputc(order->kind == RT_REPORT_FILES ? ']' : '}', out);
    return RT_REPORT_MADE;
}

static rt_report_outcome describe(FILE *out, rt_room *room, const rt_report_order *order,
                                  rt_error *error)
{
    printout all = {.error = error};
    rt_room_hooks hooks = room->hooks;
    *error->text = '\0';
    room->hooks = (rt_room_hooks){.context = &all, .print = take_print};
    rt_room_describe(room);
    room->hooks = hooks;
    rt_report_outcome outcome = *error->text ? RT_REPORT_FAILED : write_documents(out, &all, order);
    for (uint32_t i = 0; i < all.documents.count; i++) {
        free(all.documents.items[i].name);
        free(all.documents.items[i].text.data);
    }
    free(all.documents.items);
    return outcome;
}

static json_t *state_of(const rt_room *room)
{
    json_t *state = rt_room_json(room);
    const json_t *seats = json_object_get(state, "seats");
    for (size_t i = 0; i < json_array_size(seats); i++) {
        json_t *seat = json_array_get(seats, i);
        const char *player = room->seats[json_integer_value(json_object_get(seat, "seat"))].player;
        json_object_set_new(seat, "player", player && *player ? rt_json_text(player) : json_null());
    }
    return state;
}

static json_t *players_of(const rt_room *room)
{
    json_t *players = json_array();
    for (uint32_t index = 0; index < rt_all_seats(room->schema); index++) {
        const rt_seat_state *seat = &room->seats[index];
        if (seat->occupant == RT_PERSON)
            json_array_append_new(players, json_pack("{si so so}", "seat", (int)index, "player",
                                                     rt_json_text(seat->player ? seat->player : ""),
                                                     "name", rt_json_text(seat->name)));
    }
    return players;
}

rt_report_outcome rt_write_report(FILE *out, rt_room *room, const rt_report_order *order,
                                  rt_error *error)
{
    if (order->kind != RT_REPORT_STATE && order->kind != RT_REPORT_PLAYERS)
        return describe(out, room, order, error);
    json_t *value = order->kind == RT_REPORT_STATE ? state_of(room) : players_of(room);
    json_dumpf(value, out, JSON_COMPACT | RT_JSON_FLOATS);
    json_decref(value);
    return RT_REPORT_MADE;
}
