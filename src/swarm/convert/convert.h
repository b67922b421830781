/* From a Compose model to the Swarm objects that it asks for. */
#pragma once

#include "compose/compose.h"
#include "swarm/spec/desired.h"

/* For ComposeInput.target. */
ComposeTarget swarm_target(void);

/*
 * `model` must have been loaded with swarm_target(). Reads no file and no cluster. After an error,
 * the result lacks parts: use it only to hide confidential texts in the messages.
 */
Desired *swarm_convert(const ComposeModel *model, Diagnostics *diagnostics);

typedef struct {
    ComposeModel *model;
    Desired *desired;
} LoadedStack;

/*
 * Loads, converts and applies `input->only`. The diagnostics are sorted and hold nothing
 * confidential. If one of them is an error, the result is NULL.
 */
LoadedStack *swarm_load(const ComposeInput *input, Diagnostics *diagnostics);

/* The same in two steps, for a caller that edits the model. The second takes it over. */
ComposeModel *swarm_load_model(const ComposeInput *input, Diagnostics *diagnostics);
LoadedStack *swarm_load_finish(const ComposeInput *input, ComposeModel *model,
                               Diagnostics *diagnostics);

void loaded_stack_free(LoadedStack *loaded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LoadedStack, loaded_stack_free)

/* As compose_model_export(), with confidential texts hidden. */
json_t *loaded_stack_export(const LoadedStack *loaded);
