/* A stack is taken over as it runs, even where Docker has misread its file. */
#include "plan/planner.h"

#include "spec/meaning.h"

void plan_keep_dockers_reading(Planner *planner, const Wanted *wanted, const json_t *live,
                               json_t *spec)
{
    for (const Field *field = fields_of(KIND_SERVICE); field->path; field++) {
        if (field_agrees(field, wanted->dockers_reading, wanted->spec) ||
            !field_agrees(field, wanted->dockers_reading, live))
            continue;
        spec_copy_path(spec, live, field->path);
        planner_problem(planner, SEVERITY_WARNING, wanted, field->path,
                        "docker stack deploy dropped a \"$\" from %s, and berth leaves that as it "
                        "runs; write \"$$\" to put it in",
                        field->key);
    }
}
