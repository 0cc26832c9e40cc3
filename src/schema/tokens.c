#include "schema/tokens.h"

#include "base/text.h"

#include <math.h>
#include <stdarg.h>
#include <strings.h>

enum { SHOWN_BEFORE_BYTES = 80, SHOWN_AFTER_BYTES = 80 };

static bool is_line_end(char character)
{
    return character == '\n' || character == '\r';
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

static bool is_word_character(char character)
{
    return is_digit(character) || character == '_' ||
           ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

#ifndef RT_TERSE_PARSER
static int count_characters(const char *from, const char *to)
{
    int count = 0;
    for (; from < to; from++)
        count += (*from & 0xc0) != 0x80;
    return count;
}

/* Copies a line for showing: tabs become spaces, so that the caret lines up. */
static void copy_for_show(char *to, const char *from, const char *end)
{
    while (from < end) {
        size_t valid = rt_text_valid_bytes(from, (size_t)(end - from));
        if (valid == 0) {
            *to++ = '?';
            from++;
        }
        for (; valid > 0; valid--, from++)
            *to++ = *from == '\t' ? (char)' ' : *from;
    }
    *to = '\0';
}

void rt_tokens_fail(rt_tokens *tokens, const rt_token *token, const char *fix, const char *problem,
                    ...)
{
    if (tokens->failed)
        return;
    tokens->failed = true;

    char sentence[240];
    va_list arguments;
    va_start(arguments, problem);
    rt_format_line(sentence, sizeof sentence, problem, arguments);
    va_end(arguments);

    int line = 1;
    const char *start = tokens->source;
    for (const char *at = start; at < token->text; at++)
        if (is_line_end(*at)) {
            line += *at == '\r' || at == tokens->source || at[-1] != '\r';
            start = at + 1;
        }
    int column = count_characters(start, token->text) + 1;
    if (token->text - start > SHOWN_BEFORE_BYTES)
        start = token->text - SHOWN_BEFORE_BYTES;
    const char *end = token->text;
    while (end < tokens->source_end && !is_line_end(*end) && end - token->text < SHOWN_AFTER_BYTES)
        end++;
    char shown[SHOWN_BEFORE_BYTES + SHOWN_AFTER_BYTES + 1];
    copy_for_show(shown, start, end);
    rt_text_make_printable(shown);

    int width = token->kind <= RT_TOKEN_NEWLINE
                    ? 1
                    : count_characters(token->text, token->text + token->size);
    rt_fail(tokens->error, RT_ERROR_INVALID, "%s:%d:%d: %s\n%s\n%*s%.*s %s", tokens->file, line,
            column, sentence, shown, count_characters(start, token->text), "", RT_MAX(width, 1),
            "^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^", fix);
}
#endif

static const char *skip_while(const char *at, const char *end, bool (*test)(char))
{
    while (at < end && test(*at))
        at++;
    return at;
}

static bool is_in_line(char character)
{
    return !is_line_end(character);
}

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool is_in_string(char character)
{
    return character != '"' && (uint8_t)character >= ' ';
}

static rt_token scan(rt_tokens *tokens, const char *at)
{
    const char *end = tokens->source_end;
    rt_token token = {0};
    at = skip_while(at, end, is_blank);
    if (at < end && *at == '#') {
        token.comment = skip_while(at + 1, end, is_blank);
        at = skip_while(at, end, is_in_line);
    }
    token.text = at;
    if (at == end)
        return token;

    token.kind = RT_TOKEN_MARK;
    token.size = 1;
    const char *next = at + 1;
    if (is_line_end(*at)) {
        token.kind = RT_TOKEN_NEWLINE;
    } else if (is_digit(*at)) {
        token.kind = RT_TOKEN_NUMBER;
        next = skip_while(at, end, is_digit);
        if (end - next > 1 && next[0] == '.' && is_digit(next[1]))
            next = skip_while(next + 1, end, is_digit);
    } else if (is_word_character(*at)) {
        token.kind = RT_TOKEN_WORD;
        next = skip_while(at, end, is_word_character);
    } else if (*at == '"') {
        token.kind = RT_TOKEN_STRING;
        next = skip_while(next, end, is_in_string);
        if (next < end && *next == '"')
            next++;
        else
            rt_tokens_fail(tokens, &token, "end it with \" on the same line",
                           "this text never ends");
    } else if (*at == '.' && next < end && *next == '.') {
        next++;
    } else if (*at == '/' && next < end && (*next == '/' || *next == '*')) {
        rt_tokens_lint(tokens, &token, "start a comment with #", "this is not a comment");
    } else if (*at == '\0' || !strchr("{}:;,=/.-", *at)) {
        rt_tokens_lint(tokens, &token, "use ASCII letters, digits and spaces outside comments",
                       "this character (byte 0x%02x) has no meaning here", (uint8_t)*at);
    }
    token.size = (uint32_t)(next - at);
    return token;
}

rt_tokens rt_tokenise(rt_bytes source, const char *file, rt_error *error)
{
    const char *text = source.size ? (const char *)source.data : "";
    rt_tokens tokens = {.file = file, .source = text, .source_end = text + source.size};
    tokens.error = error;
    tokens.source =
        (const char *)rt_text_unmarked((rt_bytes){(const uint8_t *)text, source.size}).data;

    rt_token token = {.kind = RT_TOKEN_NEWLINE, .text = tokens.source};
    if (source.size >= 2 &&
        (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0)) {
        tokens.source_end = text;
        rt_tokens_lint(&tokens, &token, "save it as UTF-8", "the file is saved as UTF-16");
    }
    /* What clients are sent ends its last line, and must fit too. */
    if (source.size + (source.size && !is_line_end(text[source.size - 1])) > RT_MAX_SCHEMA_BYTES)
        rt_tokens_fail(&tokens, &token, "split the game", "a schema holds at most %d bytes",
                       RT_MAX_SCHEMA_BYTES);
    while (token.kind != RT_TOKEN_END) {
        token = tokens.failed ? (rt_token){.text = tokens.source_end}
                              : scan(&tokens, token.text + token.size);
        RT_APPEND(tokens.list) = token;
    }
    return tokens;
}

char *rt_tokens_text(const rt_tokens *tokens)
{
    char *text = RT_NEW(char, (size_t)(tokens->source_end - tokens->source) + 2);
    char *end = text;
    for (uint32_t i = 0; i < tokens->list.count; i++) {
        const rt_token *token = &tokens->list.items[i];
        bool in_line = end > text && end[-1] != '\n';
        if (token->kind <= RT_TOKEN_NEWLINE) {
            if (in_line)
                *end++ = '\n';
            continue;
        }
        if (in_line && is_blank(token->text[-1]))
            *end++ = ' ';
        memcpy(end, token->text, token->size);
        end += token->size;
    }
    return text;
}

const rt_token *rt_peek(const rt_tokens *tokens)
{
    return &tokens->list.items[tokens->failed ? tokens->list.count - 1 : tokens->at];
}

const rt_token *rt_take(rt_tokens *tokens)
{
    const rt_token *token = rt_peek(tokens);
    tokens->at += token->kind != RT_TOKEN_END;
    return token;
}

bool rt_token_is(const rt_token *token, const char *text)
{
    return token->size == strlen(text) && strncasecmp(token->text, text, token->size) == 0;
}

bool rt_accept(rt_tokens *tokens, const char *text)
{
    return rt_token_is(rt_peek(tokens), text) && rt_take(tokens);
}

void rt_expect(rt_tokens *tokens, const char *text, const char *fix)
{
    if (!rt_accept(tokens, text))
        rt_tokens_fail(tokens, rt_peek(tokens), fix, "`%s` is missing", text);
}

bool rt_skip_newlines(rt_tokens *tokens)
{
    bool any = rt_peek(tokens)->kind == RT_TOKEN_NEWLINE;
    while (rt_peek(tokens)->kind == RT_TOKEN_NEWLINE)
        rt_take(tokens);
    return any;
}

const rt_token *rt_take_name(rt_tokens *tokens, const char *fix)
{
    const rt_token *token = rt_take(tokens);
    if (token->kind != RT_TOKEN_WORD)
        rt_tokens_fail(tokens, token, fix, "a name is missing");
    else if (token->text[0] == '_')
        rt_tokens_lint(tokens, token, "drop the underscore", "a name starts with a letter");
    else if (token->size > RT_MAX_NAME_BYTES)
        rt_tokens_fail(tokens, token, "shorten it", "a name has at most %d characters",
                       RT_MAX_NAME_BYTES);
    return token;
}

bool rt_parse_decimal(const char *text, size_t size, double *number)
{
    bool negative = size > 0 && text[0] == '-';
    double digits = 0;
    double scale = 0;
    size_t count = 0;
    for (size_t at = negative || (size > 0 && text[0] == '+'); at < size; at++) {
        if (text[at] == '.' && scale == 0) {
            scale = 1;
        } else if (is_digit(text[at]) && ++count <= 38) {
            digits = digits * 10 + (text[at] - '0');
            scale *= 10;
        } else {
            return false;
        }
    }
    *number = (negative ? 0 - digits : digits) / RT_MAX(scale, 1);
    return count > 0;
}

static double take_unsigned(rt_tokens *tokens, const char *fix)
{
    const rt_token *token = rt_take(tokens);
    double number = 0;
    if (token->kind != RT_TOKEN_NUMBER)
        rt_tokens_fail(tokens, token, fix, "a number is missing");
    else if (!rt_parse_decimal(token->text, token->size, &number))
        rt_tokens_fail(tokens, token, fix, "this number has too many digits");
    return number;
}

double rt_take_number(rt_tokens *tokens, const char *fix)
{
    bool negative = rt_accept(tokens, "-");
    double number = take_unsigned(tokens, fix);
    const rt_token *slash = rt_peek(tokens);
    if (rt_token_is(slash, "/") && slash[1].kind == RT_TOKEN_NUMBER) {
        rt_take(tokens);
        double divisor = take_unsigned(tokens, fix);
        if (divisor == 0)
            rt_tokens_fail(tokens, slash + 1, fix, "this divides by zero");
        else
            number /= divisor;
    }
    return negative ? 0 - number : number;
}

uint32_t rt_take_count(rt_tokens *tokens, uint32_t low, uint32_t high, const char *fix)
{
    const rt_token *token = rt_peek(tokens);
    double number = rt_take_number(tokens, fix);
    if (number < low || number > high || number != floor(number))
        rt_tokens_fail(tokens, token, fix, "this must be a whole number from %u to %u", low, high);
    return tokens->failed ? low : (uint32_t)number;
}
