/* roomtick gen */
#include "cli/cli.h"

#include "base/text.h"
#include "cli/schema_file.h"
#include "schema/generate.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct output {
    const char *given; /* by its flag */
    const char *extension;
    char *(*generate)(const rt_schema *schema);
    char *path, *text;
    bool stale;
} output;

static bool cannot_write(const char *path, const char *why)
{
    rt_complain(RT_EXIT_FAILURE, "cannot write %s: %s", path, why);
    return false;
}

/* Notes whether the file differs from its text. False if it is not ours to replace. */
static bool inspect(output *file)
{
    struct stat status;
    file->stale = true;
    if (stat(file->path, &status) != 0)
        return errno == ENOENT || cannot_write(file->path, strerror(errno));
    if (!S_ISREG(status.st_mode))
        return cannot_write(file->path, "it is not a plain file");
    FILE *stream = fopen(file->path, "rb");
    if (!stream)
        return cannot_write(file->path, strerror(errno));
    size_t size = strlen(file->text);
    char *held = RT_NEW(char, size + 2);
    file->stale = fread(held, 1, size + 1, stream) != size || memcmp(held, file->text, size) != 0;
    fclose(stream);
    const char *start = (const char *)rt_text_unmarked(rt_bytes_of_text(held)).data;
    bool ours =
        status.st_size == 0 || strncmp(start, RT_GENERATED_MARK, strlen(RT_GENERATED_MARK)) == 0;
    free(held);
    return ours || cannot_write(file->path, "`roomtick gen` did not make it; move it away, or "
                                            "choose another place with --out, --c or --ts");
}

static bool make_folders(char *path)
{
    bool good = true;
    for (char *slash = path; good && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        good = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
    }
    return good;
}

static char *joined(rt_arena *arena, const char *first, const char *second, const char *third)
{
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    char *text = RT_ARENA_NEW(arena, char, size);
    snprintf(text, size, "%s%s%s", first, second, third);
    return text;
}

/* Through a rename, so that a build never sees half a file. */
static bool replace(rt_arena *arena, const output *file)
{
    char *target = rt_arena_keep(arena, realpath(file->path, NULL));
    char *path = target ? target : file->path;
    char process[24];
    snprintf(process, sizeof process, "%d", (int)getpid());
    const char *draft = joined(arena, path, ".", process);
    FILE *stream = make_folders(path) ? fopen(draft, "wbx") : NULL;
    if (!stream)
        return cannot_write(file->path, strerror(errno));
    bool written = fputs(file->text, stream) >= 0;
    if (fclose(stream) == 0 && written && rename(draft, path) == 0)
        return true;
    cannot_write(file->path, strerror(errno));
    remove(draft);
    return false;
}

static char *choose_path(rt_arena *arena, const output *file, const char *folder,
                         const char *schema_path, const char *game)
{
    if (file->given && (!folder || file->given[0] == '/'))
        return joined(arena, file->given, "", "");
    return joined(arena, folder ? folder : dirname(joined(arena, schema_path, "", "")), "/",
                  file->given ? file->given : joined(arena, game, ".", file->extension));
}

int rt_command_gen(char **words)
{
    const char *folder = NULL;
    output files[] = {{.extension = "h", .generate = rt_generate_c},
                      {.extension = "ts", .generate = rt_generate_ts}};
    const rt_flag flags[] = {
        {"--out", "DIR", "The folder to write in (default: the schema's)", .text = &folder},
        {"--c", "FILE", "Write the C header here", .text = &files[0].given},
        {"--ts", "FILE", "Write the TypeScript module here", .text = &files[1].given},
    };
    const rt_usage usage = {
        .synopsis = "gen SCHEMA",
        .summary = "Writes GAME.h and GAME.ts, or only the files that --c and --ts name.",
        .least_words = 1,
        .most_words = 1,
        .flags = flags,
        .flag_count = RT_LENGTH(flags),
    };
    rt_parse_flags(&usage, words);
    for (const rt_flag *flag = flags; flag < flags + RT_LENGTH(flags); flag++)
        if (*flag->text && !**flag->text)
            return rt_complain(RT_EXIT_USAGE, "write %s %s", flag->name, flag->value);
    if (files[0].given && files[1].given && strcmp(files[0].given, files[1].given) == 0)
        return rt_complain(RT_EXIT_USAGE, "--c and --ts name the same file");
    rt_schema *schema = rt_read_schema_file(words[0], true);
    if (!schema)
        return RT_EXIT_FAILURE;

    rt_arena arena = {0};
    bool good = true;
    bool both = !files[0].given && !files[1].given;
    for (output *file = files; good && file < files + RT_LENGTH(files); file++) {
        if (!both && !file->given)
            continue;
        file->path = choose_path(&arena, file, folder, words[0], schema->game);
        file->text = rt_arena_keep(&arena, file->generate(schema));
        good = inspect(file);
    }
    for (output *file = files; good && file < files + RT_LENGTH(files); file++)
        good = !file->stale || replace(&arena, file);
    rt_arena_free(&arena);
    rt_schema_destroy(schema);
    return good ? 0 : RT_EXIT_FAILURE;
}
