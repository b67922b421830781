/* Which records stay: the newest, the newest good ones, and what a rollback needs to reach them. */
#include "swarm/plan/history/outcome.h"

#include "base/each.h"

/* A rollback goes past the failures after the last good revision, or past those before it. */
enum { RUNS_KEPT = 2 };

/* Of failures in a row, the first one's record has how the stack was before all of them. */
static void keep_first_failures(const History *history, GHashTable *kept)
{
    Revision *first = NULL;
    int64_t number = INT64_MAX;
    for (unsigned runs = 0; runs < RUNS_KEPT;) {
        Revision *revision = verdict_last_in_effect(history, &number);
        bool ends_run = !revision || verdict_of(history, revision) == VERDICT_GOOD;
        if (ends_run && first)
            g_hash_table_add(kept, first);
        first = ends_run ? NULL : revision;
        runs += ends_run;
        number = revision ? revision->number - 1 : -1;
    }
}

/* The Revisions that stay, if the one that is about to be added turns out good, or not. */
static GHashTable *choose_kept(const History *history, bool next_is_good)
{
    GHashTable *kept = g_hash_table_new(NULL, NULL);
    unsigned any = history->grows, good = next_is_good;
    EACH (Revision, revision, history->revisions) {
        bool recent = any++ < RECORDS_KEPT;
        if ((verdict_of(history, revision) == VERDICT_GOOD && good++ < RECORDS_KEPT) || recent)
            g_hash_table_add(kept, revision);
    }
    keep_first_failures(history, kept);
    return kept;
}

static void add_parts(json_t *configs, const Revision *revision)
{
    JSON_EACH_MEMBER (label, config, revision->parts)
        json_array_append(configs, config);
}

void history_expect_record(History *history, const char *cause)
{
    history->grows = true;
    history->next_is_good = !verdict_cancels_from(history, cause);
}

bool history_note_listed(const History *history, const char *key, json_t *uses)
{
    g_autoptr(GHashTable) kept = choose_kept(history, history->next_is_good);
    EACH (Revision, revision, history->revisions) {
        if (!g_hash_table_contains(kept, revision))
            continue;
        const json_t *summary = history_summary(history, revision);
        if (!summary)
            return false;
        JSON_EACH (name, json_at(summary, key))
            json_object_set(uses, json_text(name, ""), name);
    }
    return true;
}

json_t *history_displaced(const History *history)
{
    g_autoptr(GHashTable) kept = choose_kept(history, false);
    json_t *configs = json_array();
    EACH (const Revision, revision, history->revisions)
        if (!g_hash_table_contains(kept, revision))
            add_parts(configs, revision);
    return configs;
}

json_t *history_expired(const History *history, bool all)
{
    g_autoptr(GHashTable) left = all ? NULL : choose_kept(history, false);
    g_autoptr(GHashTable) kept = all ? NULL : choose_kept(history, history->next_is_good);
    json_t *configs = json_array();
    EACH (const Revision, revision, history->revisions)
        if (all ||
            (g_hash_table_contains(left, revision) && !g_hash_table_contains(kept, revision)))
            add_parts(configs, revision);
    return configs;
}
