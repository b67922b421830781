/* Regular expressions: PCRE, set up to behave as Go's. GRegex would let \w match beyond ASCII. */
#include "template/functions_internal.h"

#include "template/unicode_internal.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

enum { MATCH_MEMORY_LIMIT_KIB = 64 * 1024 };

typedef struct {
    Evaluation *eval;
    const Value *subject;
    pcre2_code *regex;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    Span found; /* the last match; NULL before the first */
} Search;

static void search_clear(Search *search)
{
    pcre2_match_data_free(search->match);
    pcre2_match_context_free(search->limits);
    pcre2_code_free(search->regex);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Search, search_clear)

static Search search_start(Evaluation *eval, const Value *subject, const char *pattern)
{
    int problem = 0;
    size_t offset = 0;
    Search search = {eval, subject};
    search.regex = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                 PCRE2_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_ALT_CIRCUMFLEX |
                                     PCRE2_NEVER_BACKSLASH_C,
                                 &problem, &offset, NULL);
    if (!search.regex) {
        PCRE2_UCHAR cause[128];
        pcre2_get_error_message(problem, cause, sizeof cause);
        evaluation_fail(eval, "the pattern is no valid regular expression: %s", (char *)cause);
        return search;
    }
    search.limits = pcre2_match_context_create(NULL);
    search.match = pcre2_match_data_create_from_pattern(search.regex, NULL);
    if (!search.limits || !search.match)
        g_error("out of memory");
    pcre2_set_heap_limit(search.limits, MATCH_MEMORY_LIMIT_KIB);
    return search;
}

static uint32_t pattern_fact(const Search *search, uint32_t what)
{
    uint32_t fact = 0;
    pcre2_pattern_info(search->regex, what, &fact);
    return fact;
}

/* NULL for a group that does not exist, or took no part in the match. */
static Span group_span(const Search *search, int group)
{
    const size_t *offsets = pcre2_get_ovector_pointer(search->match);
    size_t at = 2 * (size_t)group;
    if (group < 0 || (uint32_t)group >= pcre2_get_ovector_count(search->match) ||
        offsets[at] == PCRE2_UNSET)
        return (Span){0};
    const char *text = search->subject->text;
    return (Span){text + MIN(offsets[at], offsets[at + 1]), text + offsets[at + 1]};
}

/* False at the end, and after a fault. An empty match right after another match does not count. */
static bool search_next(Search *search)
{
    const Span all = span_of(search->subject);
    const char *previous = search->found.end;
    for (const char *from = previous ?: all.start; search->regex && from <= all.end;
         from = g_utf8_next_char(from)) {
        int status = pcre2_match(search->regex, (PCRE2_SPTR)all.start, span_length(all),
                                 (size_t)(from - all.start), PCRE2_NO_UTF_CHECK, search->match,
                                 search->limits);
        if (status < 0)
            return status != PCRE2_ERROR_NOMATCH &&
                   evaluation_halt(search->eval, "the pattern takes too long to match");
        search->found = group_span(search, 0);
        if (search->found.end != previous)
            return evaluation_step(search->eval);
    }
    return false;
}

/* Negative if the pattern has no group of this name. */
static int group_number(const Search *search, const char *name)
{
    guint64 number = 0;
    return g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL)
               ? (int)number
               : pcre2_substring_number_from_name(search->regex, (PCRE2_SPTR)name);
}

/* $1, $name and ${name} stand for groups, and $$ for a dollar sign. */
static bool expand(const Search *search, const char *replacement, GString *out)
{
    for (const char *c = replacement; *c;) {
        bool braced = c[0] == '$' && c[1] == '{';
        size_t length = *c == '$' ? strspn(c + 1 + braced, NAME_CHARACTERS) : 0;
        if (!length || (braced && c[2 + length] != '}')) {
            if (!evaluation_append(search->eval, out, c, 1))
                return false;
            c += c[0] == '$' && c[1] == '$' ? 2 : 1;
            continue;
        }
        g_autofree char *name = g_strndup(c + 1 + braced, length);
        Span group = group_span(search, group_number(search, name));
        if (group.start && !evaluation_append(search->eval, out, group.start, span_length(group)))
            return false;
        c += length + (braced ? 3 : 1);
    }
    return true;
}

const Value *replace_pattern(Evaluation *eval, const Value *subject, const char *pattern,
                             const char *replacement)
{
    g_auto(Search) search = search_start(eval, subject, pattern);
    g_autoptr(GString) out = g_string_new(NULL);
    const char *copied = subject->text;
    for (; search_next(&search); copied = search.found.end)
        if (!evaluation_append(eval, out, copied, (size_t)MAX(search.found.start - copied, 0)) ||
            !expand(&search, replacement, out))
            return NULL;
    g_string_append(out, copied);
    return eval->fault ? NULL : string_new(eval, out->str, out->len);
}

static const Value *group_value(const Search *search, int group)
{
    Span span = group_span(search, group);
    return span.start ? string_from_span(search->eval, span) : value_new(search->eval, VALUE_NULL);
}

/* Each entry of PCRE's table is a group's number in two bytes, and then its name. */
static const Value *named_groups(const Search *search)
{
    const char *entry = NULL;
    pcre2_pattern_info(search->regex, PCRE2_INFO_NAMETABLE, &entry);
    Value *groups = map_new(search->eval);
    for (uint32_t i = 0; i < pattern_fact(search, PCRE2_INFO_NAMECOUNT); i++) {
        const char *name = entry + 2;
        if (!map_put(search->eval, groups, string_new(search->eval, name, strlen(name)),
                     group_value(search, group_number(search, name))))
            return NULL;
        entry += pattern_fact(search, PCRE2_INFO_NAMEENTRYSIZE);
    }
    return groups;
}

/* The match itself, or a list of its groups, or a map of them if they have names. */
static const Value *match_value(const Search *search)
{
    uint32_t count = pattern_fact(search, PCRE2_INFO_CAPTURECOUNT);
    uint32_t named = pattern_fact(search, PCRE2_INFO_NAMECOUNT);
    if (count == 0)
        return group_value(search, 0);
    if (named)
        return named == count
                   ? named_groups(search)
                   : evaluation_fail(search->eval,
                                     "either all groups of a pattern have names, or none");
    Value *groups = list_new(search->eval);
    for (int i = 1; i <= (int)count; i++)
        if (!list_add(search->eval, groups, group_value(search, i)))
            return NULL;
    return groups;
}

static const Value *match_first(const FunctionCall *call)
{
    g_auto(Search) search = search_start(call->eval, call->at[1], call->at[0]->text);
    return search_next(&search) ? match_value(&search)
                                : evaluation_fail(call->eval, "the pattern does not match");
}

static const Value *match_all(const FunctionCall *call)
{
    g_auto(Search) search = search_start(call->eval, call->at[1], call->at[0]->text);
    Value *matches = list_new(call->eval);
    while (search_next(&search))
        if (!list_add(call->eval, matches, match_value(&search)))
            return NULL;
    return call->eval->fault ? NULL : matches;
}

const Function pattern_functions[] = {
    {"regex", "ss", match_first},
    {"regexall", "ss", match_all},
    {0},
};
