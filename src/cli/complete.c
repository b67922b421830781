/* Completion for the shells' scripts in packaging/. */
#include "cli/help.h"

#include "base/text.h"

/* How far a command line has come. */
typedef struct {
    const char *group; /* the first of a verb's two words */
    const Verb *verb;
    const Option *awaiting; /* its value */
} Reached;

static OptionGroups groups_of(const Reached *reached)
{
    return OPTIONS_COMMON | (reached->verb ? reached->verb->groups : OPTIONS_ENGINE);
}

static bool spells(const char *word, const Option *option)
{
    return g_str_has_prefix(word, "--") ? g_str_equal(word + 2, option->name)
                                        : word[1] && word[1] == option->letter && !word[2];
}

static void advance(Reached *reached, const char *word)
{
    if (reached->awaiting) {
        reached->awaiting = NULL;
    } else if (*word == '-') {
        EACH_OPTION (option)
            if (option->group & groups_of(reached) && option->argument && spells(word, option))
                reached->awaiting = option;
    } else if (!reached->verb && verb_is_group(word)) {
        reached->group = word;
    } else if (!reached->verb) {
        g_autofree char *name = g_strjoin(" ", reached->group ?: "", word, NULL);
        reached->verb = verb_find(g_strchug(name), NULL);
    }
}

static void offer(FILE *file, const char *start, const char *candidate, const char *description)
{
    if (g_str_has_prefix(candidate, start))
        fprintf(file, "%s\t%s\n", candidate, description);
}

/* `argument` is as the help shows it. */
static bool offer_values(FILE *file, const char *start, const char *argument)
{
    g_auto(GStrv) choices = g_strsplit(argument, "|", -1);
    for (char **choice = choices; *choice && choices[1]; choice++)
        offer(file, start, *choice, "");
    for (const char *const *path = WORDS("FILE", "DIR", "SOURCE"); *path; path++)
        if (strstr(argument, *path))
            return false;
    return true;
}

static void offer_verbs(FILE *file, const char *start, const char *group)
{
    const char *last = "";
    for (const Verb *verb = verbs; verb->name; last = verb++->name) {
        g_auto(GStrv) words = g_strsplit(verb->name, " ", 2);
        if (group && g_str_equal(words[0], group))
            offer(file, start, words[1], verb->summary);
        else if (!group && !(words[1] && g_str_has_prefix(last, words[0])))
            offer(file, start, words[0], words[1] ? "" : verb->summary);
    }
}

bool help_complete(FILE *file, char *const *words)
{
    Reached reached = {0};
    for (; words[1]; words++)
        advance(&reached, *words);
    if (reached.awaiting)
        return offer_values(file, *words, reached.awaiting->argument);
    if (**words == '-') {
        EACH_OPTION (option) {
            g_autofree char *spelt = g_strconcat("--", option->name, NULL);
            if (option->group & groups_of(&reached))
                offer(file, *words, spelt, option->help);
        }
    } else if (reached.verb) {
        return offer_values(file, *words, reached.verb->operand);
    } else {
        offer_verbs(file, *words, reached.group);
    }
    return true;
}
