#include "base/text.h"

#include <glib.h>
#include <stdbool.h>

enum { LONGEST_GUESSED_WORD = 64 };

int text_compare_items(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

size_t text_fit(const char *text, size_t length, size_t limit)
{
    if (length <= limit)
        return length;
    while (limit && (text[limit] & 0xc0) == 0x80)
        limit--;
    return limit;
}

char *text_either(const char *const *words)
{
    GString *text = g_string_new(words[0]);
    for (size_t i = 1; words[i - 1] && words[i]; i++)
        g_string_append_printf(text, "%s%s", words[i + 1] ? ", " : " or ", words[i]);
    return g_string_free(text, FALSE);
}

static bool same_letter(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b) || (strchr("-_", a) && strchr("-_", b));
}

/* Insertions, deletions, changes and swaps of neighbours cost one each. */
static size_t edit_distance(const char *a, size_t rows, const char *b, size_t columns)
{
    guint8 cost[LONGEST_GUESSED_WORD + 1][LONGEST_GUESSED_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i && j) {
                least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                least = MIN(least, cost[i - 1][j - 1] + (size_t)!same_letter(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (guint8)least;
        }
    return cost[rows][columns];
}

void guess_consider(Guess *guess, const char *candidate)
{
    size_t written = strlen(guess->written), length = strlen(candidate);
    if (written > LONGEST_GUESSED_WORD || length > LONGEST_GUESSED_WORD)
        return;
    size_t allowed = MIN(MAX(written / 3, 1), written - (written > 0));
    bool cut_short = written >= 3 && g_str_has_prefix(candidate, guess->written);
    if (!cut_short && MAX(written, length) - MIN(written, length) > allowed)
        return;
    size_t distance = edit_distance(guess->written, written, candidate, length);
    if ((cut_short || distance <= allowed) && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

char *guess_hint(const Guess *guess)
{
    return guess->best ? g_strdup_printf("; did you mean \"%s\"?", guess->best) : g_strdup("");
}

char *text_without_colours(const char *text)
{
    GString *plain = g_string_new(NULL);
    for (; *text; text++) {
        size_t length = g_str_has_prefix(text, "\033[") ? 2 + strspn(text + 2, "0123456789;") : 0;
        if (length && text[length] == 'm')
            text += length;
        else if (*text != '\r' || text[1])
            g_string_append_c(plain, *text);
    }
    return g_string_free(plain, FALSE);
}
