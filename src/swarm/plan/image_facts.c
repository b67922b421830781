#include "swarm/plan/image_facts.h"

ImageFacts image_facts_of(const Snapshot *snapshot, const char *reference)
{
    const json_t *stored = json_object_get(snapshot->images, reference);
    const json_t *is_private = json_at(stored, "Private");
    return (ImageFacts){
        .digest = json_string_value(json_at(stored, "Digest")),
        .platforms = json_at(stored, "Platforms"),
        .error = json_text_or(stored, "Error", NULL),
        .platforms_error = json_text_or(stored, "PlatformsError", NULL),
        .missing = json_flag(stored, "Missing"),
        .not_asked = json_flag(stored, "NotAsked"),
        .has_credentials = json_flag(stored, "Credentials"),
        .privacy = !is_private                ? PRIVACY_UNKNOWN
                   : json_is_true(is_private) ? PRIVACY_PRIVATE
                                              : PRIVACY_PUBLIC,
    };
}
