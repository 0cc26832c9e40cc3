/* A schema's text as tokens, and a cursor over them whose first error is sticky: after it, every
 * token is TOKEN_END. */
#ifndef RT_SCHEMA_TOKENS_H
#define RT_SCHEMA_TOKENS_H

#include "schema/schema.h"

typedef enum rt_token_kind {
    RT_TOKEN_END,
    RT_TOKEN_NEWLINE,
    RT_TOKEN_WORD,
    RT_TOKEN_NUMBER,
    RT_TOKEN_STRING,
    RT_TOKEN_MARK,
} rt_token_kind;

typedef struct rt_token {
    rt_token_kind kind;
    uint32_t size;
    const char *text;
    const char *comment; /* of a newline or the end: what follows the `#` before it */
} rt_token;

typedef struct rt_tokens {
    const char *file, *source, *source_end;
    RT_ARRAY(rt_token) list;
    uint32_t at;
    bool failed;
    rt_error *error;
} rt_tokens;

/* For "%.*s". */
#define RT_TOKEN_TEXT(token) (int)RT_MIN((token)->size, 40), (token)->text

/* Release with free(tokens.list.items). */
rt_tokens rt_tokenise(rt_bytes source, const char *file, rt_error *error);
/* The tokens again, one declaration or field to a line. Release with free(). */
char *rt_tokens_text(const rt_tokens *tokens);

#ifndef RT_TERSE_PARSER
enum { RT_IS_TERSE = 0 };
/* Reports the first error: the problem, then the token's line with `fix` beside a caret. */
__attribute__((format(printf, 4, 5))) void
rt_tokens_fail(rt_tokens *tokens, const rt_token *token, const char *fix, const char *problem, ...);
/* The same for a fault that would do a client no harm. */
#define rt_tokens_lint rt_tokens_fail
#else
/* A browser parses only what `roomtick gen` or a server has accepted. To spare it the download, its
 * parser does not say what is wrong, and makes only the checks that keep hostile text harmless. */
enum { RT_IS_TERSE = 1 };
int rt_unsaid(const void *first, ...);
#define rt_tokens_lint(...) ((void)sizeof rt_unsaid(__VA_ARGS__))
#define rt_tokens_fail(tokens, ...) (rt_tokens_lint(__VA_ARGS__), (void)((tokens)->failed = true))
#endif

const rt_token *rt_peek(const rt_tokens *tokens);
const rt_token *rt_take(rt_tokens *tokens);
/* Keywords and marks match in any letter case. */
bool rt_token_is(const rt_token *token, const char *text);
bool rt_accept(rt_tokens *tokens, const char *text);
void rt_expect(rt_tokens *tokens, const char *text, const char *fix);
/* True if there were any. */
bool rt_skip_newlines(rt_tokens *tokens);

const rt_token *rt_take_name(rt_tokens *tokens, const char *fix);
/* Such as -3, 0.25 or 1/64. */
double rt_take_number(rt_tokens *tokens, const char *fix);
/* Gives `low` after an error. */
uint32_t rt_take_count(rt_tokens *tokens, uint32_t low, uint32_t high, const char *fix);

/* Digits with an optional sign and decimal point, whatever the locale. */
bool rt_parse_decimal(const char *text, size_t size, double *number);

#endif
