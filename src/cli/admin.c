#include "server/admin.h"

#include "base/text.h"
#include "cli/cli.h"
#include "cli/games.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static const char summary[] =
    "Acts on the server that runs from the data folder.\n\n"
    "  rooms, workers            List them\n"
    "  move ROOM [WORKER]        Move a room, to the least loaded other worker unless one is "
    "named\n"
    "  drain [WORKER]            Move a worker's rooms away, and give it no more; or, for the "
    "whole\n"
    "                            server, start no more rooms\n"
    "  undrain [WORKER]          Take rooms again\n"
    "  reload [GAME...]          Load new code into running rooms. GAME is a library, its folder, "
    "or\n"
    "                            a game's name for the file that it was last loaded from\n"
    "  record ROOM               Record it from now on\n"
    "  kick ROOM SEAT            Free a person's seat";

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

static void print_cell(const char *name, const json_t *value)
{
    int width =
        strcmp(name, "id") == 0 || strcmp(name, "code") == 0 ? 16 : RT_MAX((int)strlen(name), 8);
    char *text = value && !json_is_string(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
    rt_error cell;
    rt_fail(&cell, RT_OK, "%s", text ? text : value ? json_string_value(value) : name);
    rt_text_make_printable(cell.text);
    printf("%-*s  ", width, cell.text);
    free(text);
}

static void print_table(const json_t *rows)
{
    for (size_t line = 0; json_array_size(rows) > 0 && line <= json_array_size(rows); line++) {
        json_t *row = json_array_get(rows, line ? line - 1 : 0);
        for (void *at = json_object_iter(row); at; at = json_object_iter_next(row, at))
            print_cell(json_object_iter_key(at), line ? json_object_iter_value(at) : NULL);
        putchar('\n');
    }
}

int rt_command_admin(char **words)
{
    const char *data_dir = "roomtick-data";
    bool as_json = false;
    const rt_flag flags[] = {
        {"--data", "DIR", "The server's data folder (roomtick-data)", .text = &data_dir},
        {"--json", NULL, "Print a JSON array", .on = &as_json},
    };
    rt_parse_flags(
        &(rt_usage){"admin VERB [WORD...]", summary, 1, UINT32_MAX, flags, RT_LENGTH(flags)},
        words);
    json_t *request = make_request(words);
    json_t *answer = ask(data_dir, request);
    int cause = errno;
    json_decref(request);
    if (!answer && (cause == ENOENT || cause == ECONNREFUSED))
        return rt_complain(RT_EXIT_FAILURE,
                           "no server runs from %s; name its data folder with --data", data_dir);
    if (!answer)
        return rt_complain(RT_EXIT_FAILURE, "the server of %s does not answer: %s", data_dir,
                           strerror(cause));

    const json_t *rows = json_object_get(answer, "rows");
    const json_t *errors = json_object_get(answer, "errors");
    if (as_json && json_dumpf(rows, stdout, JSON_COMPACT) == 0)
        putchar('\n');
    else
        print_table(rows);
    int status = 0;
    for (size_t i = 0; i < json_array_size(errors); i++)
        status = rt_complain(RT_EXIT_FAILURE, "%s", json_string_value(json_array_get(errors, i)));
    json_decref(answer);
    return status;
}
