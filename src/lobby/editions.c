/* The games that a lobby offers, each in the builds that it has been given. */
#include "lobby/lobbying.h"

#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

const rt_edition *rt_lobby_game(const rt_lobby *lobby, uint32_t game)
{
    return game < lobby->games.count ? lobby->games.items[game].edition : NULL;
}

static bool is_called(const rt_schema *schema, rt_bytes name)
{
    return strlen(schema->game) == name.size &&
           strncasecmp(schema->game, (const char *)name.data, name.size) == 0;
}

const rt_edition *rt_lobby_find_game(const rt_lobby *lobby, rt_bytes name)
{
    for (uint32_t game = 0; game < lobby->games.count; game++)
        if (is_called(lobby->games.items[game].edition->schema, name))
            return lobby->games.items[game].edition;
    return NULL;
}

const rt_edition *rt_find_edition(const rt_lobby *lobby, uint64_t code)
{
    for (uint32_t i = lobby->editions.count; i-- > 0;)
        if (lobby->editions.items[i]->code == code)
            return lobby->editions.items[i];
    return NULL;
}

uint64_t rt_match_key(rt_lobby *lobby, const rt_edition *edition, const void *options)
{
    lobby->scratch.bits = 0;
    rt_write_u64(&lobby->scratch, edition->code);
    rt_value_write(&lobby->scratch, edition->schema->options, options, RT_EXACT);
    return rt_lobby_hash(lobby, 'O', rt_written(&lobby->scratch));
}

static rt_bytes game_of(const char *setting)
{
    return (rt_bytes){(const uint8_t *)setting, strcspn(setting, ".=")};
}

int32_t rt_asset_of_setting(const rt_schema *schema, const char *setting)
{
    rt_bytes game = game_of(setting);
    char name[RT_MAX_NAME_BYTES + 1] = "";
    if (!is_called(schema, game) || setting[game.size] != '.')
        return -1;
    const char *rest = setting + game.size + 1;
    size_t size = strcspn(rest, "=");
    if (rest[size] && size < sizeof name)
        memcpy(name, rest, size);
    return rt_find_asset(schema, name);
}

static rt_result apply_setting(const rt_edition *edition, const char *setting, rt_error *error)
{
    rt_bytes game = game_of(setting);
    return is_called(edition->schema, game) && rt_asset_of_setting(edition->schema, setting) < 0
               ? rt_record_assign(edition->schema->options, edition->options,
                                  setting + game.size + 1, true, error)
               : RT_OK;
}

rt_result rt_lobby_set_option(rt_lobby *lobby, const char *setting, rt_error *error)
{
    if (setting[game_of(setting).size] != '.')
        return rt_fail(error, RT_ERROR_INVALID, "write GAME.OPTION=VALUE, not \"%s\"", setting);
    const rt_edition *edition = rt_lobby_find_game(lobby, game_of(setting));
    if (!edition)
        return rt_fail(error, RT_ERROR_INVALID, "\"%s\" names no game that is being run", setting);
    if (apply_setting(edition, setting, error) != RT_OK)
        return RT_ERROR_INVALID;
    RT_APPEND(lobby->settings) = rt_duplicate(setting, strlen(setting));
    return RT_OK;
}

static void free_edition(rt_edition *edition)
{
    rt_schema_destroy(edition->schema);
    free(edition->options);
    free(edition);
}

static rt_result check_edition(const rt_lobby *lobby, rt_edition *edition, bool replaces,
                               rt_error *error)
{
    const char *name = edition->schema->game;
    const rt_edition *earlier = rt_lobby_find_game(lobby, rt_bytes_of_text(name));
    if (earlier && !replaces)
        return rt_fail(error, RT_ERROR_INVALID, "two games are called %s", name);
    if (!earlier && replaces)
        return rt_fail(error, RT_ERROR_INVALID, "the server does not run a game called %s", name);
    if (!earlier && lobby->games.count == RT_MAX_GAMES)
        return rt_fail(error, RT_ERROR_FULL, "a server runs at most %d games", RT_MAX_GAMES);
    edition->game = earlier ? earlier->game : (uint16_t)lobby->games.count;
    rt_error why;
    for (uint32_t i = 0; i < lobby->settings.count; i++)
        if (apply_setting(edition, lobby->settings.items[i], &why) != RT_OK)
            return rt_fail(error, RT_ERROR_INVALID, "the setting %s no longer fits: %s",
                           lobby->settings.items[i], why.text);
    return RT_OK;
}

const rt_edition *rt_lobby_add_edition(rt_lobby *lobby, uint64_t code, const char *schema,
                                       bool replaces, rt_error *error)
{
    rt_schema *parsed = rt_schema_parse(rt_bytes_of_text(schema), "schema", error);
    if (!parsed)
        return NULL;
    rt_edition *edition = RT_NEW(rt_edition, 1);
    *edition = (rt_edition){code, parsed,
                            rt_duplicate(parsed->options->initial, parsed->options->size), 0};
    if (check_edition(lobby, edition, replaces, error) != RT_OK) {
        free_edition(edition);
        return NULL;
    }
    if (!replaces)
        RT_APPEND(lobby->games) = (rt_lobby_game_entry){0};
    RT_APPEND(lobby->editions) = edition;
    rt_list_cluster_again(lobby);
    return lobby->games.items[edition->game].edition = edition;
}

/* A room that is being given new code has its old edition until it has landed. */
static bool is_needed(const rt_lobby *lobby, const rt_edition *edition)
{
    const rt_edition *newest = rt_lobby_game(lobby, edition->game);
    if (edition == newest || rt_has_line_for(lobby, edition))
        return true;
    RT_EACH_INDEXED(rt_lobby_room, room, &lobby->directory.rooms)
        if (room->edition == edition ||
            (lobby->chore_is_running && rt_is_here(room) && room->edition->game == edition->game &&
             room->edition != newest))
            return true;
    return false;
}

void rt_lobby_forget_old_editions(rt_lobby *lobby)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < lobby->editions.count; i++)
        if (is_needed(lobby, lobby->editions.items[i]))
            lobby->editions.items[kept++] = lobby->editions.items[i];
        else
            free_edition(lobby->editions.items[i]);
    lobby->editions.count = kept;
}

void rt_editions_free(rt_lobby *lobby)
{
    for (uint32_t i = 0; i < lobby->editions.count; i++)
        free_edition(lobby->editions.items[i]);
    for (uint32_t i = 0; i < lobby->settings.count; i++)
        free(lobby->settings.items[i]);
    for (uint32_t i = 0; i < lobby->games.count; i++) {
        free(lobby->games.items[i].news.items);
        free(lobby->games.items[i].list.data);
    }
    free((void *)lobby->editions.items);
    free((void *)lobby->settings.items);
    free(lobby->games.items);
}
