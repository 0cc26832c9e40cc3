#include "cli/config.h"

#include "base/text.h"

#include <ctype.h>
#include <iconv.h>
#include <ini.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define PREFIX "ROOMTICK_"

/* The environment, or the file. */
typedef struct layer {
    rt_config *config;
    rt_config_source source;
    rt_error *error;
    uint32_t options; /* how many values it has given --set */

    const char *path; /* the rest is the file's */
    const char *unread;
    uint32_t line, failed_line;
    uint32_t lines[RT_MAX_SETTINGS]; /* on which each flag was set */
} layer;

static bool is(const rt_flag *flag, const char *name)
{
    return strcmp(flag->name, name) == 0;
}

static bool is_for_command_line(const rt_flag *flag)
{
    return is(flag, "--config") || is(flag, "--show-config");
}

__attribute__((format(printf, 2, 3))) static char *kept_text(rt_config *config, const char *format,
                                                             ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    RT_ASSERT(size >= 0, "out of memory");
    return rt_arena_keep(&config->texts, text);
}

static char *kept_trimmed(rt_config *config, const char *text, size_t size)
{
    rt_bytes word = rt_text_trimmed((rt_bytes){(const uint8_t *)text, size});
    return rt_arena_keep(&config->texts, rt_duplicate(word.data, word.size));
}

static const char *from_folder(const layer *from, const char *path)
{
    const char *slash = from->path ? strrchr(from->path, '/') : NULL;
    return slash && *path != '/'
               ? kept_text(from->config, "%.*s/%s", (int)(slash - from->path), from->path, path)
               : path;
}

static bool starts_as_path(const char *text)
{
    return strncmp(text, "./", 2) == 0 || strncmp(text, "../", 3) == 0;
}

/* A game is a path or a name, and an option's value a path or a text. */
static const char *with_path_resolved(const layer *from, const rt_flag *flag, const char *value)
{
    if (flag->value && (strcmp(flag->value, "FILE") == 0 || strcmp(flag->value, "DIR") == 0))
        return from_folder(from, value);
    if (is(flag, "--game") && (strchr(value, '/') || access(from_folder(from, value), F_OK) == 0))
        return from_folder(from, value);
    const char *equals = is(flag, "--set") ? strchr(value, '=') : NULL;
    return equals && starts_as_path(equals + 1)
               ? kept_text(from->config, "%.*s=%s", (int)(equals - value), value,
                           from_folder(from, equals + 1))
               : value;
}

static rt_result take_value(layer *from, const rt_flag *flag, const char *shown, const char *value)
{
    if (!*value)
        return rt_fail(from->error, RT_ERROR_INVALID,
                       "%s is empty; give it a value or leave it out", shown);
    value = with_path_resolved(from, flag, value);
    rt_config_source *source = &from->config->sources[flag - from->config->usage->flags];
    *source = RT_MAX(*source, from->source);
    if (is(flag, "--set")) {
        RT_APPEND(*flag->texts) = NULL;
        const char **place = flag->texts->items + from->options++;
        memmove((void *)(place + 1), (void *)place,
                (flag->texts->count - from->options) * sizeof *place);
        *place = value;
        return RT_OK;
    }
    if (*source == from->source)
        return rt_set_flag(flag, shown, value, from->error);
    /* It is overridden, but a mistake in it should not lie in wait. */
    rt_flag unused = *flag;
    unused.on = flag->on ? &(bool){false} : NULL;
    unused.number = &(double){0};
    return flag->text || flag->texts ? RT_OK : rt_set_flag(&unused, shown, value, from->error);
}

/* One value of --set may itself hold commas, so there only another GAME.OPTION= starts the next. */
static size_t item_bytes(const rt_flag *flag, const char *list)
{
    for (const char *comma = list; (comma = strchr(comma, ',')); comma++) {
        const char *dot = comma + 1 + strcspn(comma + 1, ".=,");
        if (!is(flag, "--set") || (*dot == '.' && dot[strcspn(dot, "=,")] == '='))
            return (size_t)(comma - list);
    }
    return strlen(list);
}

static rt_result take_list(layer *from, const rt_flag *flag, const char *shown, const char *list)
{
    do {
        size_t size = flag->texts ? item_bytes(flag, list) : strlen(list);
        if (take_value(from, flag, shown, kept_trimmed(from->config, list, size)) != RT_OK)
            return RT_ERROR_INVALID;
        list += size + (list[size] == ',');
    } while (*list);
    return RT_OK;
}

void rt_config_take_words(rt_config *config, char **words)
{
    const rt_usage *usage = config->usage;
    RT_ASSERT(usage->flag_count <= RT_MAX_SETTINGS, "raise RT_MAX_SETTINGS");
    bool given[RT_MAX_SETTINGS] = {false};
    uint32_t count = rt_parse_flags_noting(usage, words, given);
    const rt_flag *game = rt_find_flag(usage, "game", NULL);
    for (uint32_t i = 0; i < count; i++)
        RT_APPEND(*game->texts) = words[i];
    given[game - usage->flags] |= count > 0;
    for (size_t i = 0; i < usage->flag_count; i++)
        config->sources[i] = given[i] ? RT_FROM_COMMAND_LINE : RT_UNSET;
}

/* ---- The environment ---- */

/* Kubernetes and Docker's links describe a service called roomtick, or roomtick-redis, in such. */
static bool describes_service(const char *name, const char *value)
{
    return strstr(name, "_SERVICE_") || strstr(name, "_PORT_") ||
           strncmp(value, "tcp://", 6) == 0 || strncmp(value, "udp://", 6) == 0;
}

static rt_result take_variable(layer *from, const char *name, const char *value)
{
    const char *nearest;
    const rt_flag *flag = rt_find_flag(from->config->usage, name + strlen(PREFIX), &nearest);
    if (flag)
        return take_list(from, flag, name, value);
    char *meant = kept_text(from->config, PREFIX "%s", nearest);
    for (char *at = meant; *at; at++)
        *at = *at == '-' ? '_' : (char)toupper((uint8_t)*at);
    return rt_fail(from->error, RT_ERROR_INVALID,
                   "the environment has %.100s, which is no setting; did you mean %s?", name,
                   meant);
}

rt_result rt_config_take_environment(rt_config *config, char *const *variables, rt_error *error)
{
    layer from = {config, RT_FROM_ENVIRONMENT, .error = error};
    for (; *variables; variables++) {
        const char *equals = strchr(*variables, '=');
        if (!equals || strncmp(*variables, PREFIX, strlen(PREFIX)) != 0)
            continue;
        const char *name = kept_trimmed(config, *variables, (size_t)(equals - *variables));
        if (strcmp(name, PREFIX "HOME") != 0 && !describes_service(name, equals + 1) &&
            take_variable(&from, name, equals + 1) != RT_OK)
            return RT_ERROR_INVALID;
    }
    return RT_OK;
}

/* ---- The file ---- */

/* Takes off the quotes or the comment. NULL if more than a comment follows a closing quote. */
static const char *bare_value(rt_config *config, const char *value)
{
    if (*value == '"' || *value == '\'') {
        const char *end = strchr(value + 1, *value);
        return end && strchr(";#", end[1 + strspn(end + 1, " \t")])
                   ? rt_arena_keep(&config->texts,
                                   rt_duplicate(value + 1, (size_t)(end - value - 1)))
                   : NULL;
    }
    size_t size = 0;
    while (value[size] &&
           !(strchr(";#", value[size]) && (!size || isblank((uint8_t)value[size - 1]))))
        size++;
    return kept_trimmed(config, value, size);
}

/* As --set takes it: there a text with a comma or a quote stands in quotes, and a path does not. */
static const char *as_option_value(rt_config *config, const char *value)
{
    if (!strpbrk(value, ",\"") || *value == '/' || starts_as_path(value))
        return value;
    char *quoted = RT_ARENA_NEW(&config->texts, char, 2 * strlen(value) + 3);
    char *at = stpcpy(quoted, "\"");
    for (; *value; value++)
        at = *value == '"' ? stpcpy(at, "\"\"") : mempcpy(at, value, 1);
    *at = '"';
    return quoted;
}

static rt_result take_pair(layer *from, const char *section, const char *name, const char *given)
{
    rt_config *config = from->config;
    const char *value = bare_value(config, given);
    if (!value)
        return rt_fail(from->error, RT_ERROR_INVALID,
                       "the value of %.100s must end at its closing quote", name);
    section = kept_trimmed(config, section, strlen(section));
    if (*section && strcasecmp(section, "server") != 0)
        return take_value(
            from, rt_find_flag(config->usage, "set", NULL), name,
            kept_text(config, "%s.%s=%s", section, name, as_option_value(config, value)));
    const char *nearest;
    const rt_flag *flag = rt_find_flag(config->usage, name + strspn(name, "-"), &nearest);
    if (!flag)
        return rt_fail(from->error, RT_ERROR_INVALID,
                       "there is no setting `%.100s`; did you mean `%s`?", name, nearest);
    if (is_for_command_line(flag))
        return rt_fail(from->error, RT_ERROR_INVALID, "%s has no place in the file", name);
    uint32_t *line = &from->lines[flag - config->usage->flags];
    if (*line && !flag->texts)
        return rt_fail(from->error, RT_ERROR_INVALID, "%s is set on line %u too; keep one", name,
                       *line);
    *line = from->line;
    return *given == '"' || *given == '\'' ? take_value(from, flag, name, value)
                                           : take_list(from, flag, name, value);
}

static int on_pair(void *context, const char *section, const char *name, const char *value)
{
    layer *from = context;
    if (take_pair(from, section, name, value) != RT_OK)
        from->failed_line = from->line;
    return 1;
}

/* The library neither counts lines for its handler, nor reports one that it cuts. */
static char *next_line(char *line, int capacity, void *context)
{
    layer *from = context;
    if (!*from->unread || from->failed_line)
        return NULL;
    from->line++;
    size_t size = strcspn(from->unread, "\r\n");
    if (size >= (size_t)capacity) {
        rt_fail(from->error, RT_ERROR_INVALID, "a line has at most %d bytes", capacity - 1);
        from->failed_line = from->line;
        return NULL;
    }
    *(char *)mempcpy(line, from->unread, size) = '\0';
    /* Text that is pasted from a page has no-break spaces. Between quotes they may be meant. */
    const char *quote = line + strcspn(line, "\"'");
    for (char *space = line; (space = strstr(space, "\xc2\xa0")) && space < quote;)
        space[0] = space[1] = ' ';
    from->unread += size;
    from->unread += strncmp(from->unread, "\r\n", 2) == 0 ? 2 : *from->unread != '\0';
    return line;
}

/* Notepad's "Unicode" and Windows PowerShell's `>` are UTF-16. NULL if it is no text. */
static const char *as_utf8(rt_config *config, rt_bytes file)
{
    size_t room = 2 * file.size;
    char *text = RT_ARENA_NEW(&config->texts, char, room + 1);
    char *end = text;
    if (file.size >= 2 && file.data[0] >= 0xfe && (file.data[0] ^ file.data[1]) == 1) {
        iconv_t converter = iconv_open("UTF-8", "UTF-16");
        if ((intptr_t)converter == -1)
            return NULL;
        char *unread = (char *)file.data;
        size_t outcome = iconv(converter, &unread, &file.size, &end, &room);
        iconv_close(converter);
        if (outcome == (size_t)-1)
            return NULL;
    } else if (file.size > 0) {
        end = mempcpy(text, file.data, file.size);
    }
    return text + strlen(text) == end ? text : NULL;
}

rt_result rt_config_take_file(rt_config *config, const char *path, rt_bytes file, rt_error *error)
{
    rt_error why;
    layer from = {config, RT_FROM_FILE, &why, .path = path, .unread = as_utf8(config, file)};
    if (!from.unread)
        return rt_fail(error, RT_ERROR_INVALID, "%s is not text; save it as UTF-8", path);
    ini_allow_multiline = false;
    ini_allow_inline_comments = false;
    ini_max_line = RT_MAX_CONFIG_LINE_BYTES + 1;
    int malformed_line = ini_parse_stream(next_line, &from, on_pair, &from);
    /* The line is not quoted, as it may hold a password. */
    if (malformed_line)
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s:%d: write `name = value`, `[section]` or `# comment`", path,
                       malformed_line);
    return from.failed_line
               ? rt_fail(error, RT_ERROR_INVALID, "%s:%u: %s", path, from.failed_line, why.text)
               : RT_OK;
}

/* ---- Showing it ---- */

static void print_text(FILE *out, const rt_flag *flag, const char *value, const char *source)
{
    char *shown = rt_duplicate(value, strlen(value));
    rt_text_make_printable(shown);
    const char *at = strcmp(flag->value, "URL") == 0 ? strrchr(shown, '@') : NULL;
    const char *scheme_end = strstr(shown, "://");
    const char *quote = !strpbrk(shown, ";#,") ? "" : strchr(shown, '"') ? "'" : "\"";
    if (at)
        fprintf(out, "%.*s...%s", scheme_end && scheme_end < at ? (int)(scheme_end + 3 - shown) : 0,
                shown, at);
    else
        fprintf(out, "%s%s%s", quote, shown, quote);
    fprintf(out, "%s\n", source);
    free(shown);
}

void rt_config_print(const rt_config *config, FILE *out)
{
    static const char *const sources[] = {[RT_FROM_FILE] = "",
                                          [RT_FROM_ENVIRONMENT] = "  # from the environment",
                                          [RT_FROM_COMMAND_LINE] = "  # from the command line"};
    for (size_t i = 0; i < config->usage->flag_count; i++) {
        const rt_flag *flag = &config->usage->flags[i];
        if (config->sources[i] == RT_UNSET || is_for_command_line(flag))
            continue;
        const char *source = is(flag, "--set") ? "" : sources[config->sources[i]];
        for (uint32_t item = 0; item < (flag->texts ? flag->texts->count : 1); item++) {
            fprintf(out, "%s = ", flag->name + 2);
            if (flag->on)
                fprintf(out, "%s%s\n", *flag->on ? "true" : "false", source);
            else if (flag->number)
                fprintf(out, "%.15g%s\n", *flag->number, source);
            else
                print_text(out, flag, flag->texts ? flag->texts->items[item] : *flag->text, source);
        }
    }
}

void rt_config_free(rt_config *config)
{
    for (size_t i = 0; i < config->usage->flag_count; i++)
        if (config->usage->flags[i].texts)
            free((void *)config->usage->flags[i].texts->items);
    rt_arena_free(&config->texts);
}
