/* Functions that convert a value, or ask whether there is one. */
#include "template/functions_internal.h"

static const Value *convert(const FunctionCall *call)
{
    if (call->at[0]->kind == VALUE_NULL)
        return call->at[0];
    const Value *value = value_as(call->eval, call->at[0], (ValueKind)call->function->variant);
    if (!value || !value->is_set)
        return value && value->items ? value_unify(call->eval, value) : value;
    Value *list = list_new(call->eval);
    return list_add_all(call->eval, list, value) ? list : NULL;
}

const Function type_functions[] = {
    {"can", "v"},
    {"tobool", "v", convert, VALUE_BOOL},
    {"tolist", "v", convert, VALUE_LIST},
    {"tomap", "v", convert, VALUE_MAP},
    {"tonumber", "v", convert, VALUE_NUMBER},
    {"tostring", "v", convert, VALUE_STRING},
    {"try", "vv*"},
    {0},
};
