/* Makes what is missing: builds first, and only then copies and indexes. */
#include "swarm/images/internal.h"

#include "docker/image_copy.h"
#include "docker/publish.h"

static void fail_image(const BuiltImage *image, const GError *error, Diagnostics *failures)
{
    const Diagnosis diagnosis = error_diagnosis(error);
    diagnostics_add(failures,
                    &(Diagnostic){SEVERITY_ERROR, image->position,
                                  (char *)image_first_service(image), error->message,
                                  diagnosis.code, diagnosis.remedy, (char *)diagnosis.argument,
                                  g_intern_string(image->desired->stack)});
}

/* Those of images that are there already go before the builds, which may need them. */
static bool copy(const Builds *builds, const BuiltImage *image, bool fresh, Diagnostics *failures)
{
    JSON_EACH (item, image->copies) {
        const json_t *from = json_at(item, "from"), *to = json_at(item, "to");
        if (json_flag(item, "fresh") != fresh)
            continue;
        g_autoptr(GError) error = NULL;
        if (!engine_copy_image(node_engine(builds->engines, from, NULL),
                               node_engine(builds->engines, to, NULL), image->reference, &error)) {
            g_prefix_error(&error, "cannot copy its image from %s to %s: ", node_title(from),
                           node_title(to));
            fail_image(image, error, failures);
            return false;
        }
        builds_report(builds, "copied", "image %s to %s", image->reference, node_title(to));
    }
    return true;
}

/* Under its own name first, and then the user's. */
static bool publish(const Builds *builds, const BuiltImage *image, Diagnostics *failures)
{
    if (!image->parts)
        return true;
    json_auto_t *names = json_sorted_keys(image->tags);
    json_array_insert_new(names, 0, json_string(image->reference));
    g_autoptr(GError) error = NULL;
    g_autofree char *listed = json_join(names, ", ");
    if (!registry_publish_index(builds->manager, builds->settings, image->parts, names, &error)) {
        g_prefix_error(&error, "cannot push %s: ", listed);
        fail_image(image, error, failures);
        return false;
    }
    json_object_set_new(builds->published, image->reference, json_sorted_keys(image->parts));
    builds_report(builds, "pushed", "image %s", listed);
    return true;
}

static void note_done(const Builds *builds, const BuiltImage *image)
{
    const char *stack = image->desired->stack;
    ImageChange *change = image_change_of(image);
    if (!change)
        return;
    if (!g_hash_table_contains(builds->done, stack))
        g_hash_table_insert(builds->done, g_strdup(stack),
                            g_ptr_array_new_with_free_func((GDestroyNotify)image_change_free));
    g_ptr_array_add(g_hash_table_lookup(builds->done, stack), change);
}

bool builds_carry_out(Builds *builds, const Cancel *cancel, Diagnostics *failures)
{
    bool going = true;
    EACH (const BuiltImage, image, builds->images)
        going = going && copy(builds, image, false, failures);
    going = going && builds_run(builds->all_builds, builds->settings, &builds->options.observer,
                                cancel, failures);
    EACH (const BuiltImage, image, builds->images)
        going = going && copy(builds, image, true, failures);
    EACH (const BuiltImage, image, builds->images)
        going = going && publish(builds, image, failures);
    EACH (const BuiltImage, image, going ? builds->images : NULL)
        note_done(builds, image);
    builds->pending = !going;
    return going;
}
