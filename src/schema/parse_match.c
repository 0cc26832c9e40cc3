/* The settings for what surrounds a match: its teams in the queue, readying up, and leaderboards.
 */
#include "schema/parser.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { DEFAULT_LOADING_S = 10, MAX_WAIT_S = 3600 };

static uint32_t take_seconds(rt_tokens *tokens, const char *fix)
{
    uint32_t seconds = rt_take_count(tokens, 1, MAX_WAIT_S, fix);
    rt_expect(tokens, "s", fix);
    return seconds;
}

static void parse_team(rt_parser *parser, const char *fix)
{
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    if (schema->planned_teams == RT_MAX_PLANNED_TEAMS) {
        rt_tokens_fail(tokens, rt_peek(tokens), "use `teams` for more",
                       "a match has at most %d teams", RT_MAX_PLANNED_TEAMS);
        return;
    }
    rt_team_plan *team = &schema->team_plans[schema->planned_teams++];
    team->size = rt_take_count(tokens, 1, RT_MAX_SEATS, fix);
    const rt_token *word = rt_peek(tokens);
    bool has_role = word->kind == RT_TOKEN_WORD && !rt_token_is(word, "vs");
    if (rt_token_is(word, "backfill") || rt_token_is(word, "bots"))
        rt_tokens_lint(tokens, word, "put a comma before it", "`%.*s` would be the name of a role",
                       RT_TOKEN_TEXT(word));
    word = has_role ? rt_take_name(tokens, fix) : NULL;
    team->role = word ? rt_keep_text(parser, word->text, word->size) : "";
}

void rt_parse_match(rt_parser *parser)
{
    static const char fix[] =
        "write for example `match 1 hunter vs 4 runner, backfill, bots after 20s`";
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    bool has_teams = rt_peek(tokens)->kind == RT_TOKEN_NUMBER;
    for (bool more = has_teams; more; more = rt_accept(tokens, "vs"))
        parse_team(parser, fix);
    for (bool more = !has_teams || rt_accept(tokens, ","); more; more = rt_accept(tokens, ",")) {
        if (rt_accept(tokens, "backfill")) {
            schema->backfill = true;
            continue;
        }
        rt_expect(tokens, "bots", fix);
        rt_expect(tokens, "after", fix);
        schema->bots_after_s = take_seconds(tokens, fix);
    }
}

void rt_apply_match(rt_parser *parser, const rt_token *match, bool has_seats, bool has_teams)
{
    rt_schema *schema = parser->schema;
    uint32_t places = 0;
    for (uint32_t team = 0; team < schema->planned_teams; team++)
        places += schema->team_plans[team].size;
    if (places == 0)
        return;
    if (places > RT_MAX_SEATS)
        rt_tokens_lint(&parser->tokens, match, "make the teams smaller",
                       "a room has at most %d seats", RT_MAX_SEATS);
    if ((has_seats && places != schema->max_seats) ||
        (has_teams && schema->teams != schema->planned_teams))
        rt_tokens_lint(
            &parser->tokens, match, "make them agree, or remove `seats` and `teams`",
            "this match has %u places in %u teams, which `seats` and `teams` do not allow", places,
            schema->planned_teams);
    schema->teams = schema->planned_teams;
    schema->max_seats = RT_MIN(places, RT_MAX_SEATS);
    schema->min_seats = has_seats ? schema->min_seats : schema->max_seats;
}

void rt_parse_ready(rt_parser *parser)
{
    static const char fix[] = "write for example `ready 5s` or `ready 5s, wait 20s`";
    rt_tokens *tokens = &parser->tokens;
    parser->schema->countdown_s = take_seconds(tokens, fix);
    parser->schema->loading_s = DEFAULT_LOADING_S;
    if (rt_accept(tokens, ",")) {
        rt_expect(tokens, "wait", fix);
        parser->schema->loading_s = take_seconds(tokens, fix);
    }
}

static void check_beside_ready(rt_tokens *tokens, const rt_declaration *own)
{
    static const char *const taken[] = {"Stage", "Lobby", "Member", "Ready", "Loaded", "Choose"};
    for (size_t i = 0; i < RT_LENGTH(taken); i++)
        if (strcasecmp(own->name, taken[i]) == 0)
            rt_tokens_lint(tokens, own->token, "choose another name",
                           "`ready` declares `%s` itself", taken[i]);
    if (strcasecmp(own->name, "Loadout") == 0 && own->kind != RT_DECLARE_STRUCT)
        rt_tokens_lint(tokens, own->token, "write `struct Loadout { ... }`, or choose another name",
                       "with `ready`, `Loadout` is the struct that each player chooses");
}

char *rt_add_ready_declarations(rt_parser *parser, rt_bytes source)
{
    enum { MOST_BYTES = 512 };
    bool has_loadout = false;
    for (uint32_t i = 0; i < parser->declarations.count; i++) {
        has_loadout |= strcasecmp(parser->declarations.items[i].name, "Loadout") == 0;
        if (!RT_IS_TERSE)
            check_beside_ready(&parser->tokens, &parser->declarations.items[i]);
    }
    if (!RT_IS_TERSE && parser->tokens.failed)
        return NULL;
    char *text = memcpy(RT_NEW(char, source.size + MOST_BYTES), source.data, source.size);
    snprintf(text + source.size, MOST_BYTES,
             "\nenum Stage { lobby, countdown, loading, playing }\n"
             "entity Lobby max 1 { stage: Stage; round, start_tick: int 0..2147483647 }\n"
             "entity Member max %u { name: text max 32; bot, ready, loaded: bool%s%s }\n"
             "message Ready from client rate 10/s { ready: bool }\n"
             "message Loaded from client rate 10/s { round: int 0..2147483647 }\n%s",
             parser->schema->max_seats, has_loadout ? "; loadout: Loadout" : "",
             has_loadout && parser->schema->teams ? " team" : "",
             has_loadout ? "message Choose from client rate 20/s { loadout: Loadout }\n" : "");
    return text;
}

void rt_parse_leaderboard(rt_parser *parser)
{
    static const char fix[] =
        "write for example `leaderboard survival best` or `leaderboard laps lowest daily`";
    rt_tokens *tokens = &parser->tokens;
    rt_schema *schema = parser->schema;
    const rt_token *name = rt_take_name(tokens, fix);
    rt_leaderboard_type board = {.name = rt_keep_lower_case(parser, name)};
    if (rt_find_leaderboard(schema, board.name) ||
        schema->leaderboards.count == RT_MAX_DECLARATIONS)
        rt_tokens_fail(tokens, name, "rename or remove one",
                       "`%s` is declared twice, or is one too many", board.name);
    uint32_t policies = 0, spans = 0;
    for (const rt_token *word; (word = rt_peek(tokens))->kind == RT_TOKEN_WORD; rt_take(tokens)) {
        bool is_policy =
            rt_token_is(word, "best") || rt_token_is(word, "latest") || rt_token_is(word, "sum");
        bool is_span = rt_token_is(word, "daily") || rt_token_is(word, "weekly");
        policies += is_policy;
        spans += is_span;
        if (policies > 1 || spans > 1)
            rt_tokens_fail(tokens, word, "declare a board for each", "a board has one of %s",
                           is_span ? "daily and weekly" : "best, latest and sum");
        else if (is_policy && !rt_token_is(word, "best"))
            board.policy = rt_token_is(word, "sum") ? RT_BOARD_SUM : RT_BOARD_LATEST;
        else if (is_span)
            board.span = rt_token_is(word, "daily") ? RT_BOARD_DAILY : RT_BOARD_WEEKLY;
        else if (rt_token_is(word, "lowest"))
            board.lowest_first = true;
        else if (!is_policy)
            rt_tokens_fail(tokens, word, "use best, latest or sum; lowest; daily or weekly",
                           "`%.*s` does not belong here", RT_TOKEN_TEXT(word));
    }
    RT_APPEND(schema->leaderboards) = board;
}

const rt_leaderboard_type *rt_find_leaderboard(const rt_schema *schema, const char *name)
{
    for (uint32_t i = 0; i < schema->leaderboards.count; i++)
        if (strcasecmp(schema->leaderboards.items[i].name, name) == 0)
            return &schema->leaderboards.items[i];
    return NULL;
}
