#include "base/text.h"
#include "fuzz.h"
#include "swarm/cluster/file.h"

void fuzz(GBytes *input, Diagnostics *diagnostics)
{
    g_autoptr(ClusterFile) file =
        cluster_file_load(fuzz_file(input), (char *const *)WORDS("A=one"), diagnostics);
    g_assert_true(!file == (diagnostics->errors > 0));
}
