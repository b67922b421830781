/* Credentials for a stack's images, and facts about them. */
#include "stack/parts.h"

#include "engine/credentials.h"
#include "spec/image.h"
#include "stack/platforms.h"

const char *stack_registry_auth(Stack *stack, const char *reference)
{
    g_autoptr(Image) image = image_parse(reference, NULL);
    if (!image)
        return NULL;
    if (!json_object_get(stack->registry_auth, image->registry)) {
        g_autofree char *auth = NULL;
        g_autoptr(GError) error = NULL;
        /* A public image can be looked up without them. */
        if (!credentials_find(stack->settings, image->registry, &auth, &error))
            diagnose(stack->warnings,
                     stack->options.plan.with_registry_auth ? SEVERITY_ERROR : SEVERITY_WARNING,
                     NOWHERE, NULL, "no credentials for %s: %s", image->registry, error->message);
        json_object_set_new(stack->registry_auth, image->registry,
                            auth ? json_string(auth) : json_null());
    }
    return json_string_value(json_object_get(stack->registry_auth, image->registry));
}

void stack_ask_images(Stack *stack, const Desired *desired, Snapshot *snapshot, ResolveImage policy)
{
    json_auto_t *asked = json_object();
    EACH (const Wanted, service, desired->objects[KIND_SERVICE]) {
        const char *reference = json_text(service->spec, PATH_IMAGE);
        const json_t *live = snapshot_find(snapshot, KIND_SERVICE, wanted_name(service));
        bool asks = policy == RESOLVE_ALWAYS ||
                    (policy == RESOLVE_CHANGED &&
                     !image_came_from(json_text(live, "Spec." PATH_IMAGE), reference));
        const json_t *facts = json_object_get(snapshot->images, reference);
        asks &= !json_at(facts, "Digest") && !json_at(facts, "Error");
        if (json_object_get(asked, reference) || !(asks || stack->options.plan.with_registry_auth))
            continue;
        const char *auth = stack_registry_auth(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        if (asks) {
            json_object_set(asked, reference, json_true());
            engine_ask_image(stack->engine, reference, auth, snapshot);
        }
    }
}

void stack_look_up_images(Stack *stack, const json_t *references, Snapshot *snapshot)
{
    JSON_EACH (item, references) {
        const char *reference = json_text(item, ""), *auth = stack_registry_auth(stack, reference);
        json_put(json_ensure_object(snapshot->images, reference), "Credentials",
                 json_boolean(auth));
        engine_ask_image(stack->engine, reference, auth, snapshot);
    }
    engine_run(stack->engine);
    platforms_complete(stack->engine, stack->settings, stack->registry_auth, snapshot);
}
