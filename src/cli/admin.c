#include "server/admin.h"

#include "base/text.h"
#include "cli/cli.h"
#include "cli/games.h"
#include "net/files.h"
#include "replay/room_json.h"
#include "server/report.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static const char summary[] =
    "Acts on the server that runs from the data folder.\n\n"
    "  nodes, workers, games     List them\n"
    "  rooms, replays, bans      List them\n"
    "  stats                     Tick time, bytes, round trip and loss, for each second\n"
    "  connections [ROOM]        The slowest players: transport, round trip and loss\n"
    "  bandwidth ROOM            Measure which fields and messages its bytes go to\n"
    "  players ROOM              List its people: seat, id and name\n"
    "  state ROOM                Print all of it as JSON\n"
    "  schema GAME|ROOM          Print the schema as JSON\n"
    "  export ROOM DIR           Write the game's documents there\n"
    "  record ROOM               Record it from now on\n"
    "  move ROOM [WORKER]        Move it, by default to the least loaded other worker\n"
    "  close ROOM                End it, for good even if it is a lasting world\n"
    "  kick ROOM SEAT            Free a person's seat\n"
    "  ban PLAYER [GAME]         Kick a player and keep them out, by default of every game\n"
    "  unban PLAYER [GAME]       Lift that ban\n"
    "  guest                     Make a new guest, and print their token\n"
    "  drain [WORKER]            Move a worker's rooms away, and give it no more; or drain\n"
    "                            the whole node\n"
    "  undrain [WORKER]          Take rooms again\n"
    "  reload [GAME...]          Load new code into running rooms. GAME is a library, its\n"
    "                            folder, or a game's name for the file that it came from";

/* The server has another working folder. A word without a slash or a dot is a game's name. */
static json_t *library_word(const char *word)
{
    rt_found_games found = {0};
    rt_error error;
    bool is_path = strpbrk(word, "/.") != NULL;
    if (is_path && rt_find_games(&found, word, &error) != RT_OK)
        exit(rt_complain(RT_EXIT_FAILURE, "%s", error.text));
    const char *library = is_path ? found.list.items[0].library : word;
    char *here = is_path && *library != '/' ? getcwd(NULL, 0) : NULL;
    json_t *text = here ? json_sprintf("%s/%s", here, library) : json_string(library);
    free(here);
    rt_found_games_free(&found);
    return text;
}

static json_t *checked(json_t *word)
{
    if (!word)
        exit(rt_complain(RT_EXIT_USAGE, "each word must be UTF-8"));
    return word;
}

static json_t *make_request(char **words)
{
    json_t *rest = json_array();
    for (char **word = words + 1; *word; word++)
        json_array_append_new(rest, checked(strcmp(words[0], "reload") == 0 ? library_word(*word)
                                                                            : json_string(*word)));
    return json_pack("{so so}", "verb", checked(json_string(words[0])), "words", rest);
}

/* NULL, with errno, if there is no answer. */
static json_t *ask(const char *data_dir, const json_t *request)
{
    int folder = open(data_dir, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return NULL;
    struct sockaddr_un address = rt_admin_address(folder);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    if (server < 0 || connect(server, (const struct sockaddr *)&address, sizeof address) != 0)
        return NULL;
    char *text = json_dumps(request, JSON_COMPACT);
    send(server, text, strlen(text), MSG_NOSIGNAL);
    free(text);
    shutdown(server, SHUT_WR);
    FILE *in = fdopen(server, "r");
    json_t *answer = json_loadf(in, 0, NULL);
    fclose(in);
    errno = ECONNRESET;
    return answer;
}

/* How many bytes the character has, if Jansson leaves it as it is and a terminal would obey it:
 * DEL, U+0080 to U+009F, and those that break the line or change its direction. */
static size_t read_control(const uint8_t *at, unsigned *code)
{
    size_t size = *at == 0xe2 ? 3 : *at == 0xc2 ? 2 : 1;
    *code = size == 1 ? *at : size == 2 ? at[1] : 0x2000U | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
    bool is_control = size == 1 ? *code == 0x7f
                                : *code < 0xa0 || (*code >= 0x2028 && *code <= 0x202e) ||
                                      (*code >= 0x2066 && *code <= 0x2069);
    return is_control ? size : 0;
}

static void print_json(const json_t *value, size_t layout)
{
    char *text = json_dumps(value, layout | RT_JSON_FLOATS);
    for (const uint8_t *at = (const uint8_t *)text; at && *at;) {
        unsigned code;
        size_t size = read_control(at, &code);
        if (size > 0)
            printf("\\u%04x", code);
        else
            putchar(*at);
        at += RT_MAX(size, 1);
    }
    putchar('\n');
    free(text);
}

__attribute__((format(printf, 1, 2))) static rt_error printable(const char *format, ...)
{
    rt_error line;
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line.text, sizeof line.text, format, arguments);
    va_end(arguments);
    return line;
}

static rt_error cell_of(const char *name, const json_t *value)
{
    char *text = value && !json_is_string(value)
                     ? json_dumps(value, JSON_ENCODE_ANY | RT_JSON_FLOATS)
                     : NULL;
    rt_error cell = printable("%s", json_is_null(value) ? "-"
                                    : text              ? text
                                    : value             ? json_string_value(value)
                                                        : name);
    free(text);
    return cell;
}

static void print_table(const json_t *rows)
{
    enum { MAX_COLUMNS = 16 };
    int widths[MAX_COLUMNS] = {0};
    for (int prints = 0; prints <= 1 && json_array_size(rows) > 0; prints++)
        for (size_t line = 0; line <= json_array_size(rows); line++) {
            json_t *row = json_array_get(rows, line ? line - 1 : 0);
            int *width = widths;
            for (void *at = json_object_iter(row); at && width < widths + MAX_COLUMNS; width++) {
                rt_error cell =
                    cell_of(json_object_iter_key(at), line ? json_object_iter_value(at) : NULL);
                *width = RT_MAX(*width, (int)strlen(cell.text));
                at = json_object_iter_next(row, at);
                if (prints)
                    printf("%-*s%s", at ? *width : 0, cell.text, at ? "  " : "\n");
            }
        }
}

/* Adds a row to the answer for each file, or else an error. */
static void write_files(const json_t *answer, const char *folder)
{
    const json_t *files = json_object_get(answer, "report");
    json_t *errors = json_object_get(answer, "errors");
    if (files && json_array_size(files) == 0)
        json_array_append_new(errors, json_string("the game's `describe` gives no documents for "
                                                  "this room; `admin state` shows any room"));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(files, i), "name"));
        const char *text = json_string_value(json_object_get(json_array_get(files, i), "text"));
        if (!name || !text || !rt_is_document_name(name))
            exit(rt_complain(RT_EXIT_FAILURE, "the server's answer is damaged"));
        json_t *path = json_sprintf("%s/%s", folder, name);
        if (rt_replace_file(json_string_value(path), rt_bytes_of_text(text), false))
            json_array_append_new(
                json_object_get(answer, "rows"),
                json_pack("{sO sI}", "file", path, "bytes", (json_int_t)strlen(text)));
        else
            json_array_append_new(errors,
                                  json_sprintf("%s: %s", json_string_value(path), strerror(errno)));
        json_decref(path);
    }
}

static int print_answer(const json_t *answer, char **words, bool as_json)
{
    const json_t *shown = json_object_get(answer, "report");
    bool exports = strcmp(words[0], "export") == 0;
    if (exports && shown)
        write_files(answer, words[2]);
    if (exports || !shown)
        shown = json_object_get(answer, "rows");
    if (as_json || !json_is_array(shown))
        print_json(shown, as_json ? JSON_COMPACT : JSON_INDENT(2));
    else
        print_table(shown);
    json_int_t total = json_integer_value(json_object_get(answer, "total"));
    if (!as_json && (size_t)total > json_array_size(shown))
        printf("%zu of %lld are shown\n", json_array_size(shown), (long long)total);
    const json_t *errors = json_object_get(answer, "errors");
    int status = 0;
    for (size_t i = 0; i < json_array_size(errors); i++)
        status = rt_complain(RT_EXIT_FAILURE, "%s", json_string_value(json_array_get(errors, i)));
    return status;
}

int rt_command_admin(char **words)
{
    const char *data_dir = "roomtick-data";
    bool as_json = false;
    double seconds = 0;
    double count = 0;
    const char *reason = NULL;
    const char *find = NULL;
    const char *sort = NULL;
    const rt_flag flags[] = {
        {"--data", "DIR", "The server's data folder (roomtick-data)", .text = &data_dir},
        {"--json", NULL, "Print JSON, on one line", .on = &as_json},
        {"--seconds", "N", "Of a ban (for ever), of `bandwidth` (1) or of `stats` (10)",
         .number = &seconds, .low = 1, .high = UINT32_MAX},
        {"--reason", "TEXT", "What a banned player is told", .text = &reason},
        {"--find", "TEXT", "Only the rooms, connections or replays with this in a name or id",
         .text = &find},
        {"--sort", "COLUMN", "Of rooms; -players puts the fullest first", .text = &sort},
        {"--count", "N", "Only the first rooms or replays", .number = &count, .low = 1,
         .high = UINT32_MAX},
    };
    rt_parse_flags(
        &(rt_usage){"admin VERB [WORD...]", summary, 1, UINT32_MAX, flags, RT_LENGTH(flags)},
        words);
    if (strcmp(words[0], "export") == 0 && words[1] && words[2] && !*words[2])
        return rt_complain(RT_EXIT_USAGE, "the folder's name is empty");
    json_t *request = make_request(words);
    json_object_update_new(
        request, checked(json_pack("{so* so* ss* ss* ss*}", "seconds",
                                   seconds > 0 ? json_integer((json_int_t)seconds) : NULL, "count",
                                   count > 0 ? json_integer((json_int_t)count) : NULL, "reason",
                                   reason, "find", find, "sort", sort)));
    json_t *answer = ask(data_dir, request);
    int cause = errno;
    json_decref(request);
    if (!answer && (cause == ENOENT || cause == ECONNREFUSED))
        return rt_complain(RT_EXIT_FAILURE,
                           "no server runs from %s; name its data folder with --data", data_dir);
    if (!answer)
        return rt_complain(RT_EXIT_FAILURE, "the server of %s does not answer: %s", data_dir,
                           strerror(cause));

    int status = print_answer(answer, words, as_json);
    json_decref(answer);
    return status;
}
