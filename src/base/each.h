/* A loop over a GPtrArray that declares its variable. The array may be NULL; its items may not. */
#pragma once

#include <glib.h>

static inline void *each_item(const GPtrArray *array, guint index)
{
    return array && index < array->len ? array->pdata[index] : NULL;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses */
#define EACH(Type, item, array)                                                                    \
    for (guint item##_index = 0, item##_once = 1; item##_once; item##_once = 0)                    \
        for (Type * item; (item = each_item(array, item##_index)); item##_index++)
/* NOLINTEND(bugprone-macro-parentheses) */
