#include "cli/flags.h"

#include "base/text.h"
#include "schema/tokens.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

int rt_complain(int status, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    rt_format_line(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "roomtick: %s\n", line);
    return status;
}

static void print_help(const rt_usage *usage)
{
    printf("Usage: roomtick %s%s\n\n%s\n%s", usage->synopsis, usage->flag_count ? " [FLAGS]" : "",
           usage->summary, usage->flag_count ? "\n" : "");
    for (const rt_flag *flag = usage->flags; flag < usage->flags + usage->flag_count; flag++) {
        int width = printf("  %s %s", flag->name, flag->value ? flag->value : "");
        printf("%*s%s\n", RT_MAX(28 - width, 2), "", flag->help);
    }
}

const rt_flag *rt_find_flag(const rt_usage *usage, const char *name, const char **nearest)
{
    rt_guess guess = {.typed = name};
    for (const rt_flag *flag = usage->flags; flag < usage->flags + usage->flag_count; flag++) {
        rt_guess_offer(&guess, flag->name + strspn(flag->name, "-"));
        if (guess.distance == 0)
            return flag;
    }
    if (nearest)
        *nearest = guess.nearest;
    return NULL;
}

static bool read_switch(const char *value, bool *on)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < RT_LENGTH(words); i++) {
        size_t same = 0;
        while (value[same] && tolower((uint8_t)value[same]) == words[i][same])
            same++;
        if (!value[same] && !words[i][same]) {
            *on = i % 2;
            return true;
        }
    }
    return false;
}

rt_result rt_set_flag(const rt_flag *flag, const char *shown, const char *value, rt_error *error)
{
    if (flag->on) {
        if (!read_switch(value, flag->on))
            return rt_fail(error, RT_ERROR_INVALID, "%s takes true or false, not \"%s\"", shown,
                           value);
    } else if (flag->text) {
        *flag->text = value;
    } else if (flag->texts) {
        RT_APPEND(*flag->texts) = value;
    } else if (!rt_parse_decimal(value, strlen(value), flag->number) || *flag->number < flag->low ||
               *flag->number > flag->high ||
               (!flag->fractions && *flag->number != floor(*flag->number))) {
        return rt_fail(error, RT_ERROR_INVALID,
                       "%s takes a %snumber from %.16g to %.16g, not \"%s\"", shown,
                       flag->fractions ? "" : "whole ", flag->low, flag->high, value);
    }
    return RT_OK;
}

static const rt_flag *flag_of_word(const rt_usage *usage, const char *word)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *nearest;
    const rt_flag *flag = rt_find_flag(usage, name + strspn(name, "-"), &nearest);
    if (!flag && nearest)
        exit(rt_complain(RT_EXIT_USAGE, "there is no flag %s; did you mean --%s? --help lists all",
                         name, nearest));
    if (!flag)
        exit(rt_complain(RT_EXIT_USAGE, "there is no flag %s; write `roomtick %s`", name,
                         usage->synopsis));
    return flag;
}

uint32_t rt_parse_flags(const rt_usage *usage, char **words)
{
    return rt_parse_flags_noting(usage, words, NULL);
}

uint32_t rt_parse_flags_noting(const rt_usage *usage, char **words, bool *given)
{
    uint32_t count = 0;
    for (char **word = words; *word; word++) {
        if (strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0) {
            print_help(usage);
            exit(0);
        }
        if ((*word)[0] != '-' || !(*word)[1]) {
            words[count++] = *word;
            continue;
        }
        const rt_flag *flag = flag_of_word(usage, *word);
        const char *value = strchr(*word, '=');
        if (value)
            value++;
        else if (flag->on)
            value = "true";
        else if (word[1] && strncmp(word[1], "--", 2) != 0)
            value = *++word;
        else
            exit(rt_complain(RT_EXIT_USAGE, "write %s %s", flag->name, flag->value));
        rt_error error;
        if (rt_set_flag(flag, flag->name, value, &error) != RT_OK)
            exit(rt_complain(RT_EXIT_USAGE, "%s", error.text));
        if (given)
            given[flag - usage->flags] = true;
    }
    if (count < usage->least_words || count > usage->most_words)
        exit(rt_complain(RT_EXIT_USAGE, "write `roomtick %s`; --help says more", usage->synopsis));
    words[count] = NULL;
    return count;
}
