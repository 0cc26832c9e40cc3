/* The setting `ledger`, and the message in which clients sign their updates. */
#include "schema/parser.h"

#include <stdio.h>
#include <strings.h>

#define STATEMENT "\nmessage Statement from client rate 4/s { body: bytes max %d }\n"

void rt_parse_ledger(rt_parser *parser)
{
    parser->schema->has_ledger = true;
    if (rt_accept(&parser->tokens, "when"))
        parser->ledger_option =
            rt_take_name(&parser->tokens, "write `ledger`, or for example `ledger when ranked`");
}

/* It becomes part of the schema's text, so a client needs no code to know of it. */
char *rt_add_ledger_declarations(const rt_parser *parser, rt_bytes source)
{
    enum { MOST_BYTES = sizeof STATEMENT + 8 };
    for (uint32_t i = 0; i < parser->declarations.count; i++)
        if (strcasecmp(parser->declarations.items[i].name, "Statement") == 0)
            return NULL;
    char *text = memcpy(RT_NEW(char, source.size + MOST_BYTES), source.data, source.size);
    snprintf(text + source.size, MOST_BYTES, STATEMENT, RT_MAX_STATEMENT_BYTES);
    return text;
}

static bool is_statement(const rt_message_type *message)
{
    const rt_type *record = message->record;
    return message->from_client && !message->reply && !message->unreliable &&
           record->field_count == 1 && strcmp(record->fields[0].name, "body") == 0 &&
           record->fields[0].type->kind == RT_KIND_BYTES &&
           record->fields[0].type->capacity == RT_MAX_STATEMENT_BYTES;
}

void rt_apply_ledger(rt_parser *parser)
{
    rt_schema *schema = parser->schema;
    int32_t type = rt_find_message_type(schema, "Statement");
    schema->statement_type = (uint32_t)type;
    for (uint32_t i = 0; i < parser->declarations.count; i++)
        if (strcasecmp(parser->declarations.items[i].name, "Statement") == 0 &&
            (type < 0 || !is_statement(&schema->messages.items[type])))
            rt_tokens_fail(&parser->tokens, parser->declarations.items[i].token,
                           "choose another name", "`ledger` declares `Statement` itself");
    const rt_token *word = parser->ledger_option;
    if (!word)
        return;
    const rt_field *option =
        rt_find_field(schema->options, rt_keep_text(parser, word->text, word->size));
    if (option && option->type->kind == RT_KIND_BOOL)
        schema->ledger_option = option;
    else
        rt_tokens_fail(&parser->tokens, word, "declare it, as in `options { ranked: bool }`",
                       "`%.*s` is not a bool of the options", RT_TOKEN_TEXT(word));
}
