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
} rt_parser;

typedef RT_ARRAY(rt_field) rt_fields;

const char *rt_keep_text(rt_parser *parser, const char *text, size_t size);
const char *rt_keep_lower_case(rt_parser *parser, const rt_token *word);
/* Fails unless the declaration's line ends here. */
void rt_end_line(rt_parser *parser);

/* ---- parse_match.c ---- */

void rt_parse_match(rt_parser *parser);
/* Sets the seats and the teams from it, once all settings are read. */
void rt_apply_match(rt_parser *parser, const rt_token *match, bool has_seats, bool has_teams);
void rt_parse_ready(rt_parser *parser);
/* The source, and after it what `ready` declares; NULL after an error. Release with free(). */
char *rt_add_ready_declarations(rt_parser *parser, rt_bytes source);
void rt_parse_leaderboard(rt_parser *parser);

/* ---- parse_type.c ---- */

/* `field` is the name of what the type is for. */
const rt_type *rt_parse_type(rt_parser *parser, const rt_token *field);
/* An enum or a struct, which is parsed now if it has not been yet. */
const rt_type *rt_parse_named(rt_parser *parser, rt_declaration *declaration, const rt_token *use);
const rt_type *rt_int_type(rt_parser *parser, double low, double high);

/* ---- parse_record.c ---- */

/* From `{` to `}`. */
const rt_type *rt_parse_record(rt_parser *parser, rt_declaration_kind kind, const char *name);
/* Takes over `fields` and gives them their places, from `start` on. Errors point at `token`. */
rt_type *rt_lay_out(rt_parser *parser, rt_fields fields, uint32_t start, const rt_token *token);

#endif
