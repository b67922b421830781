/* Configs and secrets: immutable versions of a logical name. */
#include "swarm/plan/planner.h"

#include "base/bytes.h"
#include "document/unread.h"
#include "swarm/spec/canonical.h"

#include <inttypes.h>

#define VERSION_SEPARATOR ".v"

typedef struct {
    Planner *planner;
    Kind kind;
    json_t *versions; /* arrays of live objects, by logical name */
    json_t *in_use;   /* as keys, the names that live services refer to */
    json_t *users;    /* arrays of wanted services' names, by logical name */
    json_t *recorded; /* see history_contents(); read only when a version needs a name */
    json_t *lost;     /* by the digest of their content, arrays of those names that nothing has */
} Files;

static bool same_drivers(const json_t *a, const json_t *b)
{
    static const Field drivers[] = {{"Templating", .type = TYPE_VALUE},
                                    {"Driver", .type = TYPE_VALUE}};
    return field_agrees(&drivers[0], a, b) && field_agrees(&drivers[1], a, b);
}

static const char *fingerprint_of(const Files *files, const Wanted *wanted)
{
    return json_text(json_object_get(files->planner->snapshot->fingerprints, wanted_name(wanted)),
                     "");
}

static Match compare_content(const Files *files, const Wanted *wanted, const json_t *live)
{
    if (wanted->unread)
        return MATCHES;
    if (!same_drivers(wanted->spec, json_at(live, "Spec")))
        return DIFFERS;
    if (!wanted->data)
        return MATCHES;
    if (files->kind == KIND_CONFIG) {
        g_autoptr(GBytes) data = bytes_from_base64(json_text(live, "Spec.Data"));
        return g_bytes_equal(data, wanted->data) ? MATCHES : DIFFERS;
    }
    const char *fingerprint = object_label(live, LABEL_FINGERPRINT);
    if (*fingerprint)
        return g_str_equal(fingerprint, fingerprint_of(files, wanted)) ? MATCHES : DIFFERS;
    const json_t *answer =
        json_object_get(files->planner->snapshot->secret_matches, object_id(live));
    return !answer ? UNKNOWN : json_is_true(answer) ? MATCHES : DIFFERS;
}

/*
 * The live version to keep using, or NULL. One that is in use wins, so that nothing restarts. One
 * of unknown content will do if it is in use or the only one, unless a later version matches.
 */
static const json_t *choose_version(const Files *files, const Wanted *wanted,
                                    const json_t *versions)
{
    if (wanted->unread && !wanted->fixed_name)
        return snapshot_version_in_use(files->planner->snapshot, files->kind, versions);
    const json_t *matching = NULL, *unknown = NULL;
    JSON_EACH (version, versions) {
        if (wanted->fixed_name && !g_str_equal(object_name(version), wanted_name(wanted)))
            continue;
        Match match = compare_content(files, wanted, version);
        bool in_use = json_object_get(files->in_use, object_name(version));
        if (match == MATCHES && (!matching || in_use))
            matching = version;
        else if (match == UNKNOWN && (in_use || json_array_size(versions) == 1))
            unknown = version;
    }
    return unknown && object_version(unknown) >= object_version(matching) ? unknown : matching;
}

static bool name_is_free(const Files *files, const char *name)
{
    const Planner *planner = files->planner;
    JSON_EACH_MEMBER (logical, chosen, planner->plan->chosen[files->kind])
        if (json_text_is(chosen, "", name))
            return false;
    return !snapshot_find(planner->snapshot, files->kind, name) &&
           !desired_find(planner->desired, files->kind, name);
}

static int64_t version_number(const char *logical, const char *name)
{
    const char *suffix = g_str_equal(name, logical) ? NULL : g_strrstr(name, VERSION_SEPARATOR);
    return suffix ? (gint32)g_ascii_strtoll(suffix + strlen(VERSION_SEPARATOR), NULL, 10) : 1;
}

/* The first version has Docker's name for it. Later ones are numbered, never hashed. */
static char *version_name(Kind kind, const char *logical, int64_t number)
{
    g_autofree char *suffix =
        number > 1 ? g_strdup_printf(VERSION_SEPARATOR "%" PRId64, number) : g_strdup("");
    return g_strdup_printf("%.*s%s", (int)(kind_name_limit(kind) - strlen(suffix)), logical,
                           suffix);
}

static void read_history(Files *files)
{
    files->recorded = history_contents(files->planner->history, files->kind);
    files->lost = json_object();
    JSON_EACH_MEMBER (name, content, files->recorded)
        if (json_is_string(content) && !snapshot_find(files->planner->snapshot, files->kind, name))
            json_array_append_new(json_ensure_array(files->lost, json_string_value(content)),
                                  json_string(name));
}

/* The name under which revisions know this same content, if someone has removed that version. */
static char *name_of_lost_version(const Files *files, const char *logical, const json_t *identity)
{
    JSON_EACH (lost, json_object_get(files->lost, json_text(identity, "content"))) {
        int64_t number = version_number(logical, json_string_value(lost));
        g_autofree char *name = version_name(files->kind, logical, number);
        if (json_text_is(lost, "", name) && (number == 1 || name_is_free(files, name)))
            return g_steal_pointer(&name);
    }
    return NULL;
}

/* Never a name that a revision uses for other content, which a rollback would then deploy. */
static char *name_new_version(Files *files, const char *logical, const json_t *identity,
                              const json_t *versions)
{
    if (!files->recorded)
        read_history(files);
    char *lost = name_of_lost_version(files, logical, identity);
    if (lost)
        return lost;
    if (!versions && !snapshot_find(files->planner->snapshot, files->kind, logical) &&
        !json_object_get(files->recorded, logical))
        return g_strdup(logical);

    int64_t number = 1;
    JSON_EACH (version, versions)
        number = MAX(number, version_number(logical, object_name(version)));
    for (;;) {
        g_autofree char *name = version_name(files->kind, logical, ++number);
        if (name_is_free(files, name) && !json_object_get(files->recorded, name))
            return g_steal_pointer(&name);
    }
}

static json_t *labelled_spec(const Files *files, const Wanted *wanted, const char *name)
{
    json_t *spec = json_deep_copy(wanted->spec);
    json_put(spec, "Name", json_string(name));
    spec_set_label(spec, LABEL_FORMAT, LABELS_FORMAT);
    spec_set_label(spec, LABEL_VERSION_OF, wanted_name(wanted));
    if (*fingerprint_of(files, wanted))
        spec_set_label(spec, LABEL_FINGERPRINT, fingerprint_of(files, wanted));
    return spec;
}

static void create_version(Files *files, const Wanted *wanted, const json_t *versions)
{
    const char *logical = wanted_name(wanted);
    json_auto_t *spec = labelled_spec(files, wanted, logical);
    json_auto_t *identity = identity_of_new(files->kind, spec, wanted->data);
    g_autofree char *name = wanted->fixed_name
                                ? g_strdup(logical)
                                : name_new_version(files, logical, identity, versions);
    json_object_set_new(files->planner->plan->chosen[files->kind], logical, json_string(name));
    Change *change = planner_add(files->planner, files->kind, ACTION_CREATE, wanted, NULL,
                                 labelled_spec(files, wanted, name));
    if (!g_str_equal(name, logical))
        change_note(change, "%s as %s", versions ? "new content" : "stored", name);

    const json_t *users = json_object_get(files->users, logical);
    json_auto_t *distinct = json_sorted_set(users);
    g_autofree char *names = json_join(distinct, ", ");
    if (json_array_size(distinct) > 3)
        change_note(change, "used by %zu services", json_array_size(distinct));
    else if (users)
        change_note(change, "used by %s", names);
}

/*
 * A stack of a project that is applied alone follows the version that was written last, if the
 * maker's own services use none. So an older one that is wanted again must be written again.
 */
static bool is_passed_over(const Files *files, const Wanted *wanted, const json_t *live)
{
    if (!files->planner->plan->options.owner.project ||
        json_object_get(files->users, wanted_name(wanted)))
        return false;
    JSON_EACH (version, json_object_get(files->versions, wanted_name(wanted)))
        if (object_version(version) > object_version(live))
            return true;
    return false;
}

static void keep_version(const Files *files, const Wanted *wanted, const json_t *live)
{
    Planner *planner = files->planner;
    const char *name = object_name(live);
    json_object_set_new(planner->plan->chosen[files->kind], wanted_name(wanted), json_string(name));

    bool unverified = compare_content(files, wanted, live) == UNKNOWN;
    if (unverified) {
        json_object_set(planner->unverified, name, json_true());
        planner_problem(
            planner, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_SIDE_EFFECT), wanted, "",
            "another tool made this secret, and a plan cannot see what it holds; "
            "apply has the engine compare it first, and plans a new version if it differs");
    }
    if (!object_in_stack(live, planner->desired->stack) ||
        (wanted->unread && value_is_unread(wanted->spec)))
        return;

    json_auto_t *spec = labelled_spec(files, wanted, name);
    if (unverified)
        json_object_del(json_at(spec, "Labels"), LABEL_FINGERPRINT);
    g_autoptr(GPtrArray) differences = spec_diff(files->kind, json_at(live, "Spec"), spec);
    if (differences->len)
        planner_add(planner, files->kind, ACTION_UPDATE, wanted, live, json_incref(spec))
            ->differences = g_steal_pointer(&differences);
    else if ((*spec_label(spec, LABEL_FINGERPRINT) && !*object_label(live, LABEL_FINGERPRINT)) ||
             is_passed_over(files, wanted, live))
        json_object_set(json_ensure_object(planner->to_label, kind_name(files->kind)), name, spec);
}

static void plan_file(Files *files, const Wanted *wanted)
{
    Planner *planner = files->planner;
    const char *name = wanted_name(wanted), *kind = kind_name(files->kind);
    json_t *same_name = snapshot_find(planner->snapshot, files->kind, name);
    if (wanted->external) {
        json_t *version = json_object_get(planner->snapshot->in_force[files->kind], name);
        if (version)
            json_object_set(planner->plan->chosen[files->kind], name, version);
        else if (!same_name && wanted->maker)
            planner_refuse_unmade(planner, files->kind, wanted);
        else if (!same_name)
            planner_problem(
                planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_FOUND), wanted, "",
                "this external %s does not exist; make it with: docker %s create %s FILE", kind,
                kind, name);
        return;
    }

    /* Stacks may share one with a fixed name, if they all want the same content. */
    bool taken = wanted->fixed_name && same_name;
    json_auto_t *versions =
        taken ? json_pack("[O]", same_name) : json_incref(json_object_get(files->versions, name));
    const json_t *live = choose_version(files, wanted, versions);
    if (live)
        keep_version(files, wanted, live);
    else if (!taken)
        create_version(files, wanted, versions);
    else
        planner_problem(planner, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NAME_TAKEN), wanted, "",
                        "the %s of this name has other content, and a %s cannot change; give it a "
                        "new name, or remove \"name\" and berth will number its versions",
                        kind, kind);
}

void plan_configs_or_secrets(Planner *planner, Kind kind)
{
    const Reference *reference = service_reference(kind);
    json_auto_t *versions = snapshot_versions(planner->snapshot, kind, planner->desired->stack);
    json_auto_t *in_use = json_object();
    json_auto_t *users = json_object();
    JSON_EACH_MEMBER (name, spec, planner->outcome)
        service_note_uses(spec, kind, in_use);
    EACH (const Wanted, service, planner->desired->objects[KIND_SERVICE])
        JSON_EACH (use, json_at(service->spec, reference->list))
            json_array_append(json_ensure_array(users, json_text(use, reference->name)),
                              json_at(service->spec, "Name"));

    Files files = {planner, kind, versions, in_use, users};
    EACH (const Wanted, wanted, planner->desired->objects[kind])
        plan_file(&files, wanted);
    json_decref(files.recorded);
    json_decref(files.lost);
}
