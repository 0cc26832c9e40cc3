/* What the parts of the schema's parser share. After an error they go on giving harmless values. */
#ifndef RT_SCHEMA_PARSER_H
#define RT_SCHEMA_PARSER_H

#include "schema/tokens.h"

typedef enum rt_declaration_kind {
    RT_DECLARE_ENUM,
    RT_DECLARE_STRUCT,
    RT_DECLARE_ENTITY,
    RT_DECLARE_MESSAGE,
    RT_DECLARE_REQUEST,
    RT_DECLARE_STATE,
    RT_DECLARE_INPUT,
    RT_DECLARE_OPTIONS,
    RT_DECLARE_COUNT
} rt_declaration_kind;

/* Found in a first pass, so that a name may be used above its declaration. */
typedef struct rt_declaration {
    rt_declaration_kind kind;
    const char *name;
    const rt_token *token; /* its name, or its keyword if it has none */
    const rt_type *type;   /* of an enum or a struct, once parsed */
    bool in_progress;
} rt_declaration;

typedef struct rt_parser {
    rt_tokens tokens;
    rt_schema *schema;
    RT_ARRAY(rt_declaration) declarations;
    uint32_t depth;
    uint64_t total_leaves, total_bytes;
    const rt_token *ledger_option;
} rt_parser;

typedef RT_ARRAY(rt_field) rt_fields;

const char *rt_keep_text(rt_parser *parser, const char *text, size_t size);
const char *rt_keep_lower_case(rt_parser *parser, const rt_token *word);
/* Fails unless the declaration's line ends here. */
void rt_end_line(rt_parser *parser);
float rt_take_positive(rt_tokens *tokens, const char *fix);
/* Two or three numbers of the record, as in `x, y`. With a NULL record, only moves past them. */
uint32_t rt_parse_position(rt_parser *parser, const rt_type *record, const rt_leaf *position[3]);

/* ---- parse_match.c ---- */

void rt_parse_match(rt_parser *parser);
/* Sets the seats and the teams from it, once all settings are read. */
void rt_apply_match(rt_parser *parser, const rt_token *match, bool has_seats, bool has_teams);
void rt_parse_ready(rt_parser *parser);
/* The source, and after it what `ready` declares; NULL after an error. Release with free(). */
char *rt_add_ready_declarations(rt_parser *parser, rt_bytes source);
void rt_parse_leaderboard(rt_parser *parser);

/* ---- parse_owned.c ---- */

/* Moves past a head's `owned` and all that follows it, and gives where that began; 0 for none. */
uint32_t rt_skip_owning(rt_parser *parser);
/* Reads it, now that the record is known. */
void rt_parse_owning(rt_parser *parser, uint32_t at, rt_type *record, uint32_t max);
/* What follows a message's `to`; and once its record is known, whether that suits. */
void rt_parse_relay(rt_parser *parser, rt_message_type *message);
void rt_check_relay(rt_parser *parser, const rt_message_type *message, const rt_token *name);

/* ---- parse_ledger.c ---- */

void rt_parse_ledger(rt_parser *parser);
/* The source, and after it what `ledger` declares; NULL if it has that. Release with free(). */
char *rt_add_ledger_declarations(const rt_parser *parser, rt_bytes source);
/* Once the bodies are read. */
void rt_apply_ledger(rt_parser *parser);

/* ---- parse_type.c ---- */

/* `field` is the name of what the type is for. */
const rt_type *rt_parse_type(rt_parser *parser, const rt_token *field);
/* An enum or a struct, which is parsed now if it has not been yet. */
const rt_type *rt_parse_named(rt_parser *parser, rt_declaration *declaration, const rt_token *use);
const rt_type *rt_int_type(rt_parser *parser, double low, double high);

/* ---- parse_record.c ---- */

/* The fields that a record may have without declaring them, in their order. */
enum {
    RT_IMPLY_TERM = 1,
    RT_IMPLY_ASKER = 2,
    RT_IMPLY_HOST = 4,
    RT_IMPLY_TO = 8,
    RT_IMPLY_FROM = 16,
};

/* From `{` to `}`. */
rt_type *rt_parse_record(rt_parser *parser, rt_declaration_kind kind, const char *name,
                         uint32_t implied);
/* Appends those fields. Errors point at `token`. */
void rt_imply_fields(rt_parser *parser, rt_fields *fields, uint32_t implied, const rt_token *token);
/* Takes over `fields` and gives them their places, from `start` on. Errors point at `token`. */
rt_type *rt_lay_out(rt_parser *parser, rt_fields fields, uint32_t start, const rt_token *token);

#endif
