/* roomtick ledger */
#include "base/text.h"
#include "cli/cli.h"
#include "ledger/audit.h"
#include "ledger/fetch.h"

#include <curl/curl.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

enum { GAME, ROOM, ADDRESS, PLAYER, FILTERS };

static bool print_line(const json_t *value)
{
    return json_dumpf(value, stdout, JSON_COMPACT) == 0 && putchar('\n') != EOF;
}

static bool print_page(json_t *page)
{
    const json_t *events = json_object_get(page, "events");
    bool good = true;
    for (size_t i = 0; i < json_array_size(events); i++)
        good &= print_line(json_array_get(events, i));
    json_object_del(page, "events");
    return good && print_line(page) && fflush(stdout) == 0;
}

static json_t *fetch_page(const rt_url *server, const char *const filters[FILTERS],
                          json_int_t cursor, rt_error *error)
{
    char path[1800], *values[FILTERS];
    for (size_t i = 0; i < FILTERS; i++)
        values[i] = curl_easy_escape(NULL, filters[i] ? filters[i] : "", 0);
    snprintf(path, sizeof path,
             "/api/ledger/events?limit=1000&cursor=%lld&game=%s&room=%s&address=%s&player=%s",
             (long long)cursor, values[GAME], values[ROOM], values[ADDRESS], values[PLAYER]);
    for (size_t i = 0; i < FILTERS; i++)
        curl_free(values[i]);
    return rt_fetch_json(server, path, NULL, error);
}

static int export_ledger(const char *url, const char *const filters[FILTERS])
{
    rt_url server;
    rt_error error;
    if (rt_url_parse(&server, url, &error) != RT_OK)
        return rt_complain(RT_EXIT_USAGE, "%s", error.text);
    bool has_more = true;
    for (json_int_t cursor = 0; has_more;) {
        json_t *page = fetch_page(&server, filters, cursor, &error);
        if (!page)
            return rt_complain(RT_EXIT_FAILURE, "%s", error.text);
        json_int_t next = json_integer_value(json_object_get(page, "cursor"));
        has_more = json_is_true(json_object_get(page, "more")) && next > cursor;
        cursor = next;
        bool is_written = print_page(page);
        json_decref(page);
        if (!is_written)
            return rt_complain(RT_EXIT_FAILURE, "cannot write the export: %s", strerror(errno));
    }
    return 0;
}

static void print_verdict(const char *path, const rt_audit *audit, bool was_pinned)
{
    char text[RT_BASE64_BYTES(RT_HASH_BYTES)];
    const rt_coverage_counts *players = &audit->players;
    printf("%s is genuine%s\n", path,
           audit->is_whole ? ", and lacks no record" : " as far as it goes");
    printf("  records  %" PRIu64, audit->records);
    if (audit->records)
        printf(", from %" PRIu64 " to %" PRIu64 ", whose hash is %s", audit->first_index,
               audit->last_index, rt_to_base64(RT_BYTES_OF(audit->last_hash), text));
    if (strlen(audit->filter) > strlen("{}"))
        printf("\n  filter   %s", audit->filter);
    printf("\n  key      %s%s\n", rt_to_base64(RT_BYTES_OF(audit->key), text),
           was_pinned ? "" : ", as the file says; demand your server's with --key");
    printf("  updates  %" PRIu64 " accepted, of which their players signed %" PRIu64 "; %" PRIu64
           " more signed but not accepted\n",
           players->updates, players->signed_updates, players->unaccepted);
    printf("  scores   %" PRIu64 "\n", audit->scores);
    if (players->breaks)
        printf("  breaks   %" PRIu64 " in players' running hashes\n", players->breaks);
    if (audit->gaps)
        printf("  gaps     %" PRIu64 ", where the server says that it could not record\n",
               audit->gaps);
}

static int audit_file(const char *path, const rt_audit_desc *desc)
{
    bool is_piped = strcmp(path, "-") == 0;
    FILE *in = is_piped ? stdin : fopen(path, "rb");
    if (!in)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", path, strerror(errno));
    path = is_piped ? "the input" : path;
    rt_audit audit;
    rt_error error;
    rt_result result = rt_audit_export(in, desc, &audit, &error);
    fclose(in);
    if (result != RT_OK)
        return rt_complain(RT_EXIT_FAILURE, "%s: %s", path, error.text);
    rt_text_make_printable(audit.filter);
    print_verdict(path, &audit, desc->key_count > 0);
    return 0;
}

static int verify(const char *path, const rt_words *texts, bool takes_part)
{
    uint8_t(*keys)[RT_PUBLIC_KEY_BYTES] = rt_allocate(texts->count + 1, sizeof *keys);
    uint32_t count = 0;
    while (count < texts->count &&
           rt_key_from_text(keys[count], texts->items[count], strlen(texts->items[count])))
        count++;
    int status = count < texts->count
                     ? rt_complain(RT_EXIT_USAGE, "--key takes a record's `key`, of 43 characters")
                     : audit_file(path, &(rt_audit_desc){(const void *)keys, count, takes_part});
    free(keys);
    return status;
}

int rt_command_ledger(char **words)
{
    const char *filters[FILTERS] = {0};
    rt_words keys = {0};
    bool takes_part = false;
    const rt_flag flags[] = {
        {"--game", "NAME", "Export only this game's records", .text = &filters[GAME]},
        {"--room", "ID", "Export only this room's", .text = &filters[ROOM]},
        {"--address", "0x...", "Export only this wallet's", .text = &filters[ADDRESS]},
        {"--player", "ID", "Export only this player's", .text = &filters[PLAYER]},
        {"--key", "KEY", "Verify that this key signed it; may be repeated", .texts = &keys},
        {"--part", NULL, "Verify an export that starts late or ends early", .on = &takes_part},
    };
    const rt_usage usage = {
        .synopsis = "ledger export URL | verify FILE",
        .summary = "Writes a server's ledger to the standard output, or checks such an export "
                   "offline. FILE may be - for the standard input.",
        .least_words = 2,
        .most_words = 2,
        .flags = flags,
        .flag_count = RT_LENGTH(flags),
    };
    rt_parse_flags(&usage, words);
    bool has_filter = filters[GAME] || filters[ROOM] || filters[ADDRESS] || filters[PLAYER];
    int status;
    if (strcmp(words[0], "export") == 0 && !keys.count && !takes_part)
        status = export_ledger(words[1], filters);
    else if (strcmp(words[0], "verify") == 0 && !has_filter)
        status = verify(words[1], &keys, takes_part);
    else
        status = rt_complain(RT_EXIT_USAGE, "write `ledger export URL` with any filters, or "
                                            "`ledger verify FILE` with --key or --part");
    free((void *)keys.items);
    return status;
}
