#include "pipeline/node_labels.h"

json_t *node_labels_for_platform(const char *platform, bool beta)
{
    g_auto(GStrv) parts = g_strsplit(platform, "/", 3);
    return json_pack("{ssss}", beta ? BETA_PREFIX OS_LABEL : OS_LABEL, parts[0],
                     beta ? BETA_PREFIX ARCH_LABEL : ARCH_LABEL, parts[1]);
}
