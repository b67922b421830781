/* What `berth run` prints: the steps' output and a summary on stdout, and remarks on stderr. */
#pragma once

#include "cli/verbs.h"
#include "pipeline/kube/run.h"

typedef struct {
    const Invocation *invocation;
    int width; /* of the names in front of each line */
} RunPrinter;

RunPrinter run_printer_new(const Invocation *invocation, const PipelineFile *file);

/* `data` is a RunPrinter. */
void run_print_note(const RunNote *note, void *data);

/* `outcomes` are PipelineOutcomes. */
void run_print_summary(const Console *console, const GPtrArray *outcomes);
