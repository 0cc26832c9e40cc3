/* What lets a game do without rules: the `owned` in a head, and a message's `to`. */
#include "schema/parser.h"

uint32_t rt_skip_owning(rt_parser *parser)
{
    rt_tokens *tokens = &parser->tokens;
    if (!rt_accept(tokens, "owned"))
        return 0;
    uint32_t at = tokens->at;
    while (rt_peek(tokens)->kind > RT_TOKEN_NEWLINE && !rt_token_is(rt_peek(tokens), "{"))
        rt_take(tokens);
    parser->schema->has_host = true;
    return at;
}

static void parse_speed(rt_parser *parser, const rt_type *record, rt_owning *owning)
{
    owning->speed = rt_take_positive(&parser->tokens, "write for example `speed 400 x, y`");
    owning->dimensions = rt_parse_position(parser, record, owning->position);
}

static void parse_terms(rt_parser *parser, const rt_type *record, uint32_t max, rt_owning *owning)
{
    rt_tokens *tokens = &parser->tokens;
    if (rt_accept(tokens, "by")) {
        rt_expect(tokens, "host", "write `owned by host`");
        owning->by_host = true;
    } else if (max == 0) {
        rt_tokens_fail(tokens, rt_peek(tokens), "write `state owned by host`",
                       "only the host can own the state");
    }
    while (rt_peek(tokens)->kind > RT_TOKEN_NEWLINE && !rt_token_is(rt_peek(tokens), "{")) {
        const rt_token *word = rt_take(tokens);
        if (rt_token_is(word, "speed") && max > 0)
            parse_speed(parser, record, owning);
        else if (rt_token_is(word, "limit") && !owning->by_host)
            owning->limit = rt_take_count(tokens, 1, max, "write for example `limit 1`");
        else if (rt_token_is(word, "stays") && !owning->by_host)
            owning->stays = true;
        else if (rt_token_is(word, "free") && !owning->by_host)
            owning->is_free = true;
        else
            rt_tokens_fail(
                tokens, word,
                owning->by_host
                    ? "only an entity's `speed` may follow `owned by host`"
                    : "after `owned` use limit, stays, free or speed; all else goes before",
                "`%.*s` does not belong here", RT_TOKEN_TEXT(word));
    }
}

static void check_record(rt_parser *parser, const rt_type *record, const rt_token *word)
{
    for (uint32_t i = 0; i < record->field_count; i++)
        if (record->fields[i].predicted)
            rt_tokens_fail(&parser->tokens, word, "remove `predicted`",
                           "the owner writes `%s.%s` itself, so it has nothing to predict",
                           record->name, record->fields[i].name);
    if (record->max_bits > (uint64_t)RT_MAX_OWNED_BYTES * 8)
        rt_tokens_fail(&parser->tokens, word, "lower a `max`, or drop a field",
                       "what is owned takes at most %d KiB on the wire", RT_MAX_OWNED_BYTES >> 10);
}

void rt_parse_owning(rt_parser *parser, uint32_t at, rt_type *record, uint32_t max)
{
    if (at == 0 || parser->tokens.failed)
        return;
    static const rt_owning unread;
    record->owning = &unread;
    if (RT_IS_TERSE)
        return;
    rt_schema *schema = parser->schema;
    rt_owning *owning = RT_ARENA_NEW(&schema->arena, rt_owning, 1);
    record->owning = owning;
    owning->term_offset = rt_find_field(record, "term")->offset;
    owning->asker_offset = max ? rt_find_field(record, "asker")->offset : 0;
    parser->tokens.at = at;
    parse_terms(parser, record, max, owning);
    check_record(parser, record, &parser->tokens.list.items[at - 1]);

    uint32_t deed_bytes = RT_DEED_BATCH_BYTES + RT_DEED_HEAD_BYTES + 2 * record->leaf_count +
                          (uint32_t)(record->max_bits / 8);
    schema->most_deed_bytes = RT_MAX(schema->most_deed_bytes, deed_bytes);
    schema->largest_owned_size = RT_MAX(schema->largest_owned_size, record->size);
    schema->owned_slots += max;
}

void rt_parse_relay(rt_parser *parser, rt_message_type *message)
{
    static const char fix[] = "use all, others, team, seat, host, lobby or leaderboard NAME";
    static const char *const words[] = {"all",  "others", "team",       "seat",
                                        "host", "lobby",  "leaderboard"};
    const rt_token *word = rt_take(&parser->tokens);
    for (uint32_t i = 0; i < RT_LENGTH(words); i++)
        if (rt_token_is(word, words[i]))
            message->relay = RT_RELAY_ALL + i;
    if (!message->relay)
        rt_tokens_lint(&parser->tokens, word, fix, "a message cannot go there");
    parser->schema->has_host |= message->relay == RT_RELAY_HOST || message->relay == RT_RELAY_LOBBY;
    if (message->relay != RT_RELAY_LEADERBOARD)
        return;
    word = rt_take(&parser->tokens);
    if (!RT_IS_TERSE)
        message->board = rt_keep_lower_case(parser, word);
}

void rt_check_relay(rt_parser *parser, const rt_message_type *message, const rt_token *name)
{
    const rt_schema *schema = parser->schema;
    const rt_field *score = rt_find_field(message->record, "score");
    if (message->relay == RT_RELAY_TEAM && !schema->teams)
        rt_tokens_lint(&parser->tokens, name, "add for example `teams 2`", "the game has no teams");
    if (message->relay == RT_RELAY_LOBBY && !schema->countdown_s)
        rt_tokens_lint(&parser->tokens, name, "add for example `ready 5s`",
                       "the game has no lobby to go back to");
    if (message->board && !rt_find_leaderboard(schema, message->board))
        rt_tokens_lint(&parser->tokens, name, "declare it, as in `leaderboard points best`",
                       "the game has no leaderboard `%s`", message->board);
    if (message->board && (!score || score->type->kind != RT_KIND_INT))
        rt_tokens_lint(&parser->tokens, name, "add for example `score: int 0..9999`",
                       "a message to a leaderboard needs an int called `score`");
}
