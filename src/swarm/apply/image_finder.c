#include "swarm/apply/image_finder.h"

#include "base/each.h"
#include "docker/image_lookup.h"
#include "image/credentials.h"
#include "image/reference.h"
#include "swarm/plan/history/known_images.h"
#include "swarm/spec/platform_list.h"

#define LOOKUP_RETRY_DELAY (200 * MILLISECOND)
#define LOOKUP_RETRY_WITHIN (10 * SECOND) /* a registry that is slow to fail is not asked twice */

typedef struct {
    char *reference;
    json_t *facts;
    const TagCheck *check; /* NULL once the engine has been asked */
} Question;

struct ImageFinder {
    Engine *engine;
    const DockerSettings *settings;
    Severity severity;
    Diagnostics *problems;
    json_t *auths;
    json_t *facts; /* by reference */
    ImageLookup *lookup;
    GPtrArray *open; /* the Questions since the last image_finder_finish() */
};

static void question_free(void *data)
{
    Question *question = data;
    g_free(question->reference);
    g_free(question);
}

ImageFinder *image_finder_new(Engine *engine, const DockerSettings *settings, Severity severity,
                              Diagnostics *problems)
{
    ImageFinder *finder = g_rc_box_new(ImageFinder);
    *finder = (ImageFinder){engine,
                            settings,
                            severity,
                            problems,
                            json_object(),
                            json_object(),
                            image_lookup_new(engine, settings, problems),
                            g_ptr_array_new_with_free_func(question_free)};
    return finder;
}

ImageFinder *image_finder_ref(ImageFinder *finder)
{
    return g_rc_box_acquire(finder);
}

static void finder_clear(void *data)
{
    ImageFinder *finder = data;
    g_ptr_array_unref(finder->open);
    image_lookup_free(finder->lookup);
    json_decref(finder->auths);
    json_decref(finder->facts);
}

void image_finder_free(ImageFinder *finder)
{
    if (finder)
        g_rc_box_release_full(finder, finder_clear);
}

const char *image_finder_auth(ImageFinder *finder, const char *reference)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return NULL;
    g_autofree char *scope = credentials_scope(finder->settings, image);
    if (!json_object_get(finder->auths, scope)) {
        g_autofree char *auth = NULL;
        g_autoptr(GError) error = NULL;
        /* A public image can be looked up without them. */
        if (!credentials_find(finder->settings, scope, &auth, &error))
            diagnose_as(finder->problems, finder->severity, DIAGNOSIS(PROBLEM_NO_CREDENTIALS),
                        NOWHERE, NULL, "no credentials for %s: %s", scope, error->message);
        json_object_set_new(finder->auths, scope, auth ? json_string(auth) : json_null());
    }
    return json_string_value(json_object_get(finder->auths, scope));
}

void image_finder_set_auth(ImageFinder *finder, const char *reference, const char *auth)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    g_autofree char *scope = credentials_scope(finder->settings, image);
    json_object_set_new(finder->auths, scope, auth ? json_string(auth) : json_null());
}

const json_t *image_finder_auths(const ImageFinder *finder)
{
    return finder->auths;
}

json_t *image_finder_notes(const ImageFinder *finder)
{
    return image_lookup_notes(finder->lookup);
}

typedef struct {
    Engine *engine;
    char *path, *registry_auth;
    json_t *facts;
    int64_t retry_until; /* 0 once it has been tried again */
} Lookup;

static void take_facts(const EngineReply *reply, json_t *facts)
{
    const char *digest = json_text(reply->json, "Descriptor.digest");
    if (reply->error || !image_digest_is_valid(digest)) {
        g_autofree char *cause =
            g_utf8_make_valid(reply->error ? reply->error->message : "the reply has no digest", -1);
        json_put(facts, "Error", json_string(g_strstrip(g_strdelimit(cause, "\n", ' '))));
        json_put(facts, "Missing", json_boolean(reply->status == 404 && reply->json));
        json_put(facts, "Denied",
                 reply->status == 401 || reply->status == 403 ? json_true() : NULL);
        return;
    }
    json_t *platforms = json_ensure_array(facts, "Platforms");
    JSON_EACH (entry, json_at(reply->json, "Platforms")) {
        g_autofree char *platform = platform_of_image(entry);
        if (platform && !json_has_text(platforms, platform))
            json_array_append_new(platforms, json_string(platform));
    }
    json_put(facts, "Digest", json_string(digest));
}

static void send_lookup(Lookup *lookup, int64_t delay);

/* Without facts, an image is not pinned and may run on any CPU. So try a brief failure again. */
static void on_image(const EngineReply *reply, void *data)
{
    Lookup *lookup = data;
    bool passing = reply->status >= 500 || (reply->error && reply->error->code == ERROR_PROTOCOL);
    if (passing && clock_now() < lookup->retry_until) {
        lookup->retry_until = 0;
        send_lookup(lookup, LOOKUP_RETRY_DELAY);
        return;
    }
    take_facts(reply, lookup->facts);
    json_decref(lookup->facts);
    g_free(lookup->path);
    g_free(lookup->registry_auth);
    g_free(lookup);
}

static void send_lookup(Lookup *lookup, int64_t delay)
{
    const EngineRequest request = {
        .path = lookup->path, .registry_auth = lookup->registry_auth, .delay = delay};
    engine_send(lookup->engine, &request, on_image, lookup);
}

static void ask_engine(ImageFinder *finder, Question *question)
{
    question->check = NULL;
    Lookup *lookup = g_new(Lookup, 1);
    *lookup = (Lookup){finder->engine, engine_path("distribution", question->reference, "/json"),
                       g_strdup(image_finder_auth(finder, question->reference)),
                       json_incref(question->facts), clock_now() + LOOKUP_RETRY_WITHIN};
    send_lookup(lookup, 0);
}

json_t *image_finder_ask(ImageFinder *finder, const char *reference)
{
    if (json_object_get(finder->facts, reference))
        return json_object_get(finder->facts, reference);
    const char *auth = image_finder_auth(finder, reference);
    json_t *facts = json_ensure_object(finder->facts, reference);
    json_put(facts, "Credentials", json_boolean(auth));
    Question *question = g_new(Question, 1);
    *question =
        (Question){g_strdup(reference), facts, image_lookup_check(finder->lookup, reference, auth)};
    g_ptr_array_add(finder->open, question);
    if (!question->check)
        ask_engine(finder, question);
    return facts;
}

/* `in_swarm` is read from `cluster` when it is first needed. */
static json_t *recall_platforms(const ImageFinder *finder, const Question *question,
                                const Snapshot *cluster, json_t **in_swarm)
{
    const char *digest = question->check->digest;
    json_t *cached = image_lookup_recall(finder->lookup, question->reference, digest);
    if (cached || !cluster)
        return cached;
    *in_swarm = *in_swarm ?: known_images_in(cluster);
    g_autofree char *image = image_repository_digest(question->reference, digest);
    return json_copy(json_object_get(*in_swarm, image));
}

/*
 * A digest counts only if the manager has found it in that repository before. Otherwise it might be
 * one that the nodes cannot pull, and asking the manager costs no more than fetching it here.
 */
static bool take_check(const ImageFinder *finder, const Question *question, const Snapshot *cluster,
                       json_t **in_swarm)
{
    const TagCheck *check = question->check;
    if (check->state == TAG_MISSING) {
        json_put(question->facts, "Error", json_string("the registry has no such image"));
        json_put(question->facts, "Missing", json_true());
        return true;
    }
    json_t *platforms =
        check->state == TAG_FOUND ? recall_platforms(finder, question, cluster, in_swarm) : NULL;
    if (!platforms)
        return false;
    json_put(question->facts, "Platforms", platforms);
    json_put(question->facts, "Digest", json_string(check->image->digest ?: check->digest));
    return true;
}

static void complete_engine_answer(ImageFinder *finder, const Question *question)
{
    json_t *facts = question->facts;
    const char *reference = question->reference, *digest = json_text(facts, "Digest");
    if (!*digest)
        return;
    if (json_is_blank(json_at(facts, "Platforms"))) {
        g_autoptr(GError) error = NULL;
        json_t *platforms = image_lookup_platforms(finder->lookup, reference, digest,
                                                   image_finder_auth(finder, reference), &error);
        g_autofree char *cause = platforms ? NULL : g_utf8_make_valid(error->message, -1);
        json_put(facts, platforms ? "Platforms" : "PlatformsError",
                 platforms ?: json_string(cause));
    }
    if (!json_at(facts, "PlatformsError"))
        image_lookup_remember(finder->lookup, reference, digest, json_at(facts, "Platforms"));
}

void image_finder_finish(ImageFinder *finder, const Snapshot *cluster)
{
    g_autoptr(GPtrArray) questions = finder->open;
    finder->open = g_ptr_array_new_with_free_func(question_free);
    image_lookup_wait(finder->lookup);
    json_auto_t *in_swarm = NULL;
    EACH (Question, question, questions)
        if (question->check && !take_check(finder, question, cluster, &in_swarm))
            ask_engine(finder, question);
    engine_run(finder->engine);
    EACH (const Question, question, questions)
        if (!question->check)
            complete_engine_answer(finder, question);
}

static void on_image_without_login(const EngineReply *reply, void *facts)
{
    /* Engines pass on a registry's refusal under 401, 403, 404 or 500. */
    if (reply->json)
        json_put(facts, "Private", json_boolean(reply->error));
}

void image_finder_check_privacy(ImageFinder *finder, const json_t *facts_by_reference)
{
    g_autoptr(GPtrArray) questions = g_ptr_array_new_with_free_func(question_free);
    JSON_EACH_MEMBER (reference, facts, facts_by_reference) {
        const Question question = {g_strdup(reference), facts,
                                   image_lookup_check(finder->lookup, reference, NULL)};
        g_ptr_array_add(questions, g_memdup2(&question, sizeof question));
    }
    image_lookup_wait(finder->lookup);
    EACH (const Question, question, questions) {
        g_autofree char *path = engine_path("distribution", question->reference, "/json");
        if (question->check && question->check->state != TAG_UNKNOWN)
            json_put(question->facts, "Private", json_boolean(question->check->state != TAG_FOUND));
        else
            engine_send(finder->engine, &(EngineRequest){.path = path}, on_image_without_login,
                        question->facts);
    }
    engine_run(finder->engine);
}
