/* Swarm's rules for the values that a Compose file leaves to its target. */
#include "swarm/convert/convert.h"

#include "base/text.h"
#include "swarm/spec/constraint.h"
#include "swarm/spec/field.h"

static json_t *parse_constraint(const Reader *reader, const char *text, Position position,
                                G_GNUC_UNUSED const Schema *schema)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Constraint) constraint = constraint_parse(text, &error);
    if (!constraint) {
        diagnose_failure(reader->diagnostics, position, error);
        return NULL;
    }
    if (!constraint_key_is_known(constraint)) {
        g_autofree char *hint = constraint_key_hint(constraint);
        diagnose_warning(reader->diagnostics, position,
                         "no node has \"%s\", so this constraint matches none%s", constraint->key,
                         hint);
    }
    return json_string(text);
}

static json_t *parse_ignored_key(const Reader *reader, const char *text, Position position,
                                 G_GNUC_UNUSED const Schema *schema)
{
    Guess guess = {.written = text};
    g_autofree char *under_deploy = g_strconcat("deploy.", text, NULL);
    for (const Field *field = fields_of(KIND_SERVICE); field->path; field++) {
        if (field_is_under(field, text))
            return json_string(text);
        guess_consider(&guess, field->key);
        if (field_is_under(field, under_deploy))
            guess = (Guess){text, under_deploy, 0};
    }
    g_autofree char *hint = guess_hint(&guess);
    diagnose_error(reader->diagnostics, position, "a service has no field \"%s\" to ignore%s", text,
                   hint);
    return NULL;
}

ComposeTarget swarm_target(void)
{
    return (ComposeTarget){"Swarm", kind_data_limit(KIND_CONFIG), kind_data_limit(KIND_SECRET),
                           parse_constraint, parse_ignored_key};
}
