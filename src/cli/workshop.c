/* roomtick new, build, dev and test. This checks their command lines, and the scripts in
 * web/tools/game do the work. */
#include "cli/cli.h"
#include "net/home.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static json_t *json_word(const char *word)
{
    json_t *text = json_string(word);
    if (!text)
        exit(rt_complain(RT_EXIT_USAGE, "paths and other words must be UTF-8"));
    return text;
}

/* A number that is below its range was not given. */
static json_t *values_of(const rt_flag *flag)
{
    json_t *values = json_array();
    if (flag->on && *flag->on)
        json_array_append_new(values, json_string(""));
    if (flag->text && *flag->text && !**flag->text)
        exit(rt_complain(RT_EXIT_USAGE, "write %s %s", flag->name, flag->value));
    if (flag->text && *flag->text)
        json_array_append_new(values, json_word(*flag->text));
    for (uint32_t i = 0; flag->texts && i < flag->texts->count; i++)
        json_array_append_new(values, json_word(flag->texts->items[i]));
    if (flag->number && *flag->number >= flag->low)
        json_array_append_new(values, json_sprintf("%.16g", *flag->number));
    return values;
}

/* As the Call of web/tools/game/main.mjs. */
static char *describe_call(const rt_usage *usage, const char *folder)
{
    json_t *flags = json_object();
    for (const rt_flag *flag = usage->flags; flag < usage->flags + usage->flag_count; flag++) {
        json_t *values = values_of(flag);
        if (json_array_size(values) > 0)
            json_object_set(flags, flag->name, values);
        json_decref(values);
    }
    char home[PATH_MAX];
    rt_home_path("", home);
    char program[PATH_MAX];
    json_t *call =
        json_pack("{ss% so so so so so}", "command", usage->synopsis, strcspn(usage->synopsis, " "),
                  "program", json_word(realpath("/proc/self/exe", program) ? program : "roomtick"),
                  "typed", json_word(program_invocation_name), "home", json_word(home), "folder",
                  json_word(folder), "flags", flags);
    char *text = json_dumps(call, JSON_COMPACT);
    json_decref(call);
    return text;
}

static int hand_over(const rt_usage *usage, char **words)
{
    const char *folder = rt_parse_flags(usage, words) ? words[0] : ".";
    if (!*folder)
        return rt_complain(RT_EXIT_USAGE, "the folder's name is empty");
    char script[PATH_MAX];
    if (!rt_home_path("web/tools/game/main.mjs", script))
        return rt_complain(RT_EXIT_FAILURE, "%s is missing; install all of Roomtick", script);
    char *call = describe_call(usage, folder);
    execlp("node", "node", script, call, (char *)NULL);
    int cause = errno;
    free(call);
    return rt_complain(RT_EXIT_FAILURE,
                       "this needs Node 18 or later (%s); on Debian, run: sudo apt install nodejs",
                       strerror(cause));
}

static rt_flag no_sanitizers(bool *on)
{
    return (rt_flag){"--no-sanitizers", NULL, "Leave out ASan and UBSan, and optimise", .on = on};
}

int rt_command_new(char **words)
{
    const char *template = "action";
    const rt_flag flags[] = {
        {"--template", "NAME", "action (the default), turns, or shared, which has no C",
         .text = &template},
    };
    return hand_over(&(rt_usage){"new NAME",
                                 "Makes a small working game in the folder NAME: its schema, "
                                 "rules, page and tests.",
                                 1, 1, flags, RT_LENGTH(flags)},
                     words);
}

int rt_command_build(char **words)
{
    const char *out = NULL;
    bool is_page_only = false;
    const rt_flag flags[] = {
        {"--out", "DIR", "Where the finished game goes (build, in its folder)", .text = &out},
        {"--page-only", NULL, "Leave out the library, which another build makes",
         .on = &is_page_only},
    };
    return hand_over(&(rt_usage){"build [DIR]",
                                 "Builds the game in DIR, or here, into a folder that `roomtick "
                                 "serve` runs.",
                                 0, 1, flags, RT_LENGTH(flags)},
                     words);
}

int rt_command_dev(char **words)
{
    const char *host = NULL, *data = NULL, *config = NULL;
    double port = -1;
    rt_words settings = {0};
    bool is_plain = false;
    const rt_flag flags[] = {
        {"--host", "ADDRESS", "Where to listen: loopback unless given; :: is everywhere",
         .text = &host},
        {"--port", "N", "The port (the first free one from 7666)", .number = &port, .high = 65535},
        {"--data", "DIR", "The server's data folder (.roomtick/data, in the game's)",
         .text = &data},
        {"--set", "GAME.OPTION=VALUE", "As for serve; may be repeated", .texts = &settings},
        {"--config", "FILE", "Any other settings of serve", .text = &config},
        no_sanitizers(&is_plain),
    };
    int status = hand_over(&(rt_usage){"dev [DIR]",
                                       "Serves the game in DIR, or here. Each save is built and "
                                       "goes into the running rooms and open pages.",
                                       0, 1, flags, RT_LENGTH(flags)},
                           words);
    free((void *)settings.items);
    return status;
}

int rt_command_test(char **words)
{
    const char *only = NULL;
    double timeout_s = 60;
    bool is_plain = false;
    const rt_flag flags[] = {
        {"--only", "TEXT", "Run the tests whose names hold this", .text = &only},
        {"--timeout", "SECONDS", "A test that takes longer fails (60); 0 is no limit",
         .number = &timeout_s, .high = 1e6},
        no_sanitizers(&is_plain),
    };
    return hand_over(&(rt_usage){"test [DIR]",
                                 "Builds the rules of the game in DIR, or here, with its "
                                 "tests/*.c, and runs each test.",
                                 0, 1, flags, RT_LENGTH(flags)},
                     words);
}
