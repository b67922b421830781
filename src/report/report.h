/*
 * A plan as plain data, for a stack, a project or a cluster. The printers read nothing else.
 *
 * Whoever builds a report masks its values first, so a printer cannot show a secret.
 */
#pragma once

#include "report/diff.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A skip writes nothing: a job's new spec is recorded, and the job does not run. */
typedef enum { ACTION_CREATE, ACTION_UPDATE, ACTION_REPLACE, ACTION_REMOVE, ACTION_SKIP } Action;
enum { ACTIONS = ACTION_SKIP + 1 };

/* "maybe" is for what the engine hides: stored credentials, and secrets that another tool made. */
typedef enum { RESTARTS_NO, RESTARTS_MAYBE, RESTARTS_YES } Restarts;

/* What happens to a service's tasks. One that is never given a node neither starts nor stops. */
typedef struct {
    int64_t start, stop;
    int64_t restart; /* replaced by a new one */
    int64_t move;    /* replaced on another node; only a cluster's plan tells these apart */
    int64_t pending; /* new ones that find no node */
} TaskCounts;

/* Whether something other than berth has set a value. A cluster's plan cannot tell. */
typedef enum { DRIFT_UNKNOWN, DRIFT_NO, DRIFT_YES } Drift;

typedef struct {
    const char *key, *title; /* static; the title is a shorter key, for people */
    char *entry;             /* in a map or a list; NULL for the whole field */
    char *before, *after;    /* NULL if not set */
    Drift drift;
    char *reason; /* a phrase, for an entry that is not in the file; else NULL */
} ReportField;

typedef struct {
    char *name;
    TaskCounts tasks;
} ReportService;

typedef struct {
    const char *kind; /* static: "service", "node" */
    char *name;
    Action action;
    char *object; /* the engine's name for it; NULL for a node or the swarm */
    Restarts restarts;
    GPtrArray *notes;  /* phrases */
    GPtrArray *fields; /* of ReportField */

    /* Each is NULL where it does not apply. */
    TaskCounts *tasks;   /* of a service */
    GPtrArray *services; /* of ReportService: those whose tasks a change of a node affects */
    char **platforms;    /* for which an image is built */
    ReportDiff *diff;    /* of a new config, if that was asked for */
    char **lacking_cpu;  /* the services that cannot run on a new node */
} ReportChange;

/* A machine as it was found. All but the name may be NULL. */
typedef struct {
    char *name, *platform;
    char *id, *role, *state, *availability;
    bool listed; /* in the cluster file */
} ReportNode;

typedef struct {
    GPtrArray *changes; /* of ReportChange */

    /* For a stack. */
    char *stack;
    char *cause; /* "rollback to 3"; NULL for an ordinary apply */
    bool destroy;
    bool partial; /* something was not decrypted, and so not compared */

    char **after;       /* in a project, the stacks that go first */
    const char *result; /* static; how its apply ended, or NULL */

    /* For a project, which has no changes of its own. */
    char *project, *environment;
    GPtrArray *stacks; /* a Report for each, in order; NULL for any other report */

    GPtrArray *nodes; /* of ReportNode, changed or not; NULL for a stack */
} Report;

Report *report_new_for_stack(const char *stack);
Report *report_new_for_project(const char *project, const char *environment);
Report *report_new_for_cluster(void);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

ReportChange *report_change_new(const char *kind, const char *name, Action action);
void report_change_free(ReportChange *change);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ReportChange, report_change_free)

G_GNUC_PRINTF(2, 3) void report_add_note(ReportChange *change, const char *format, ...);

/* These take over the strings in their second argument. */
void report_add_field(ReportChange *change, ReportField field);
void report_add_node(Report *report, ReportNode node);

/* Makes `services` an empty list, for report_service_tasks(). */
void report_list_services(ReportChange *change);

/* Adds the service unless it is the last one listed, so count one service at a time. */
TaskCounts *report_service_tasks(ReportChange *change, const char *service);

/* Those of a project's stacks too. */
unsigned report_count(const Report *report, Action action);
bool report_has_changes(const Report *report);
bool report_is_partial(const Report *report);

/* NULL if there is none. */
ReportChange *report_find_change(const Report *report, const char *kind, const char *name);

const char *action_name(Action action);

/* "moves 1 task" and so on, for each count that is not 0. */
char **task_counts_describe(const TaskCounts *tasks);
