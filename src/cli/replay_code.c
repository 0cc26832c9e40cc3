#include "cli/replay_code.h"

#include "base/text.h"
#include "server/library.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* 0 if it cannot be read. */
static uint64_t hash_of(const char *path)
{
    rt_library library;
    if (rt_library_read(&library, &(rt_served_game){.library = path}, NULL) != RT_OK)
        return 0;
    free((void *)library.bytes.data);
    return library.code;
}

static rt_rules *load(const char *path, rt_error *error)
{
    const rt_game *game = rt_library_open_file(path, error);
    return game ? rt_rules_create(game, error) : NULL;
}

static rt_rules *load_with_schema(const char *path, const char *schema, rt_error *error)
{
    rt_rules *rules = load(path, error);
    if (!rules || strcmp(rules->schema->text, schema) == 0)
        return rules;
    rt_rules_destroy(rules);
    rt_fail(error, RT_ERROR_INVALID, "%s has another schema", path);
    return NULL;
}

/* NULL if none of those games has the hash. */
static const char *exact_among(const rt_code_search *search, uint32_t count, uint64_t hash)
{
    for (uint32_t i = 0; i < count; i++)
        if (search->hashes[i] == hash)
            return search->found.list.items[i].library;
    return NULL;
}

static rt_rules *stand_in_among(const rt_code_search *search, uint32_t first, uint32_t end,
                                const rt_replay_code *code)
{
    for (uint32_t i = first; search->any_code && i < end; i++) {
        rt_error why;
        const char *path = search->found.list.items[i].library;
        rt_rules *rules = load_with_schema(path, code->schema, &why);
        if (rules) {
            rt_complain(0, "running %s in place of code %016" PRIx64, path, code->hash);
            return rules;
        }
        if (i < search->named_count)
            rt_complain(0, "%s", why.text);
    }
    return NULL;
}

/* A build that the user names comes before the very code: it is the one with the sanitizer. */
static rt_rules *find_rules(const rt_code_search *search, const rt_replay *replay,
                            const rt_replay_code *code, rt_error *error)
{
    uint32_t named = search->named_count, all = search->found.list.count;
    rt_rules *rules =
        exact_among(search, named, code->hash) ? NULL : stand_in_among(search, 0, named, code);
    if (rules)
        return rules;
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s/code/%016" PRIx64 ".so", search->data_dir, code->hash);
    const char *path = exact_among(search, all, code->hash);
    if (!path && hash_of(kept) == code->hash)
        path = kept;
    if (path && named > 0 && !exact_among(search, named, code->hash))
        rt_complain(0, "no --game is code %016" PRIx64 ", so %s runs; see --any-code", code->hash,
                    path);
    if (path)
        return load_with_schema(path, code->schema, error);
    rt_fail(error, RT_ERROR_INVALID,
            "it was recorded with other game code: %s %016" PRIx64
            " is not a --game, not bundled and not in %s/code; %s",
            replay->game, code->hash, search->data_dir,
            search->any_code ? "nor does any game have its schema"
                             : "give its library with --game, the server's folder with --data, or "
                               "--any-code to run another build");
    return stand_in_among(search, named, all, code);
}

rt_result rt_find_code(rt_code_search *search, const rt_replay *replay, rt_error *error)
{
    for (uint32_t i = 0; i < search->games.count; i++)
        if (rt_find_games(&search->found, search->games.items[i], error) != RT_OK)
            return RT_ERROR_INVALID;
    search->named_count = search->found.list.count;
    rt_find_games(&search->found, NULL, error); /* there need be none */
    search->hashes = RT_NEW(uint64_t, search->found.list.count);
    for (uint32_t i = 0; i < search->found.list.count; i++)
        search->hashes[i] = hash_of(search->found.list.items[i].library);
    for (uint32_t i = 0; i < replay->codes.count; i++) {
        rt_rules *rules = find_rules(search, replay, &replay->codes.items[i], error);
        if (!rules)
            return RT_ERROR_INVALID;
        RT_APPEND(search->rules) = rules;
    }
    return RT_OK;
}

const char *rt_find_page(const rt_code_search *search, const rt_replay *replay)
{
    for (uint32_t i = 0; i < search->found.list.count; i++) {
        rt_error ignored;
        const rt_served_game *game = &search->found.list.items[i];
        rt_rules *rules = game->web_dir ? load(game->library, &ignored) : NULL;
        bool is_it = rules && strcmp(rules->schema->game, replay->game) == 0;
        rt_rules_destroy(rules);
        if (is_it)
            return game->web_dir;
    }
    return NULL;
}

void rt_code_search_free(rt_code_search *search)
{
    for (uint32_t i = 0; i < search->rules.count; i++)
        rt_rules_destroy(search->rules.items[i]);
    free((void *)search->rules.items);
    free((void *)search->games.items);
    free(search->hashes);
    rt_found_games_free(&search->found);
}
