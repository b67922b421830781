#include "cli/remedies.h"

/* See remedy_apply() for the placeholders. */
RemedyTexts cli_remedies = {
    [REMEDY_CHOOSE_MANAGER] = "%m, with -H or DOCKER_HOST",
    [REMEDY_CHOOSE_ENGINE] =
        "%m, or choose another engine with -H; without one, \"berth serve\" runs stacks on this"
        " machine",
    [REMEDY_START_SERVE] = "%m; start \"berth serve\", or choose another engine with -H",
    [REMEDY_GIVE_ONE_ENGINE] = "give either --host or --context, not both",
    [REMEDY_GIVE_HOST] = "--host is empty",
    [REMEDY_ENABLE_TLS] = "%m; set DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH",
    [REMEDY_CHECK_CERTIFICATES] = "%m and the files in DOCKER_CERT_PATH",
    [REMEDY_FEWER_LOG_LINES] = "%m with --tail",
    [REMEDY_GIVE_AS_FILE] = "%m; a file is given with -c",
    [REMEDY_CHOOSE_FILE] = "%m; choose with -c",
    [REMEDY_NAME_FILE] = "%m: name one with -c, or create %a",
    [REMEDY_DESTROY_STACK] = "%m; to remove a stack, use berth destroy",
    [REMEDY_RESOLVE_IMAGE] = "%m; use --resolve-image",
    [REMEDY_CHECK_VARIABLE_OPTION] = "--var number %a is not NAME=VALUE in UTF-8",
    [REMEDY_FORCE_PLACEMENT] = "%m; if nodes are on their way, use --force",
    [REMEDY_BUILD_OR_FORCE] =
        "%m; build it for one of them or, if nodes are on their way, use --force",
    [REMEDY_GIVE_PLATFORM] = "%m; say which with \"platform\"",
    [REMEDY_PLATFORM_OR_FORCE] =
        "%m; say which with \"platform\" or, to let any node have it, use --force",
    [REMEDY_PLATFORM_OR_ANY_NODE] = "%m; say which with \"platform\", or any node may get it",
    [REMEDY_NEVER_RESOLVE] = "%m, or, if the nodes already have it, use --resolve-image never",
    [REMEDY_SEND_CREDENTIALS] = "%m; use --with-registry-auth",
    [REMEDY_SEND_CREDENTIALS_TO_PULL] =
        "%m; to give them your credentials, use --with-registry-auth",
    [REMEDY_SEND_CREDENTIALS_IF_PRIVATE] = "%m; if the image is private, use --with-registry-auth",
    [REMEDY_PRUNE] = "%m; --prune removes it",
    [REMEDY_PRUNE_FOR_PORT] = "%m; --prune removes that service first",
    [REMEDY_PRUNE_FOR_NETWORK] = "%m; use --prune, or give the network a new name",
    [REMEDY_HOST_MODE_OR_VIP] = "%m",
    [REMEDY_RESUME] = "%m, or use --resume",
    [REMEDY_RESUME_TO_RETRY] = "%m, or try again with --resume",
    [REMEDY_RESUME_AFTER_FAILURE] = "%m\nfix the service or, if the cause has passed, use --resume",
    [REMEDY_SKIP_JOB] = "%m; to record the spec and not run it, add --skip-job %a",
    [REMEDY_SKIP_JOB_AFTERWARDS] = "%m, and then use --skip-job",
    [REMEDY_SKIP_KNOWN_JOB] = "--skip-job: %m",
    [REMEDY_SKIP_ONLY_JOBS] =
        "--skip-job is for a job, or a service whose restart condition is none or on-failure",
    [REMEDY_READ_LOGS] = "%m; berth logs has its log",
    [REMEDY_READ_LOGS_AND_RESUME] =
        "%m; berth logs has its log\nfix the service or, if the cause has passed, use --resume",
    [REMEDY_RERUN_JOBS] =
        "to run what failed again with the same spec, use \"berth restart%{ --only } %z\"",
    [REMEDY_RERUN_JOBS_AND_APPLY] =
        "%m; to run what failed again with the same spec, use \"berth restart%{ --only } %z\", "
        "and then apply again",
    [REMEDY_UNLOCK] = "%m, or free it with berth unlock",
    [REMEDY_SEE_HISTORY] = "%m; see berth history",
    [REMEDY_CHOOSE_REVISION] = "%m with --to",
    [REMEDY_OLD_FILES_OR_REVISION] =
        "the stack cannot be put back as it was; apply its old files, or choose another "
        "revision with rollback --to:%a",
    [REMEDY_TRUST_OR_REVISION] =
        "the stack cannot be put back as it was; apply its old files, or choose another "
        "revision with rollback --to:%a; if it does, use rollback --force",
    [REMEDY_DESTROY_INSTEAD] = "%m; to remove it, use berth destroy",
    [REMEDY_MAKE_SNAPSHOT] = "%m; make one with \"berth snapshot\"",
    [REMEDY_REMAKE_SNAPSHOT] = "%m; make it again with \"berth snapshot\"",
    [REMEDY_ADD_IMAGE_TO_SNAPSHOT] = "%m (it is not in the snapshot; add it with --image), so %a",
    [REMEDY_SAVE_PLAN] = "%m; make one with berth plan --out",
    [REMEDY_CHECK_ENGINE] = "%m; check -H and DOCKER_HOST",
    [REMEDY_APPLY_UNSAVED] = "%m; apply without --plan this once",
    [REMEDY_CHOOSE_ENVIRONMENT] = "%m; choose %a with --env",
    [REMEDY_MOVE_STACK] = "%m; check the engine and --env or, to move the stack, use --move",
    [REMEDY_USE_PROJECT] = "%m; run berth without -c where its berth.yml is",
    [REMEDY_DESTROY_PROJECT] = "%m; to remove every stack, use berth destroy",
    [REMEDY_BUILD] = "%m; use --build, or build and push the image first, and name it under image",
    [REMEDY_EMULATE] = "%m\nto build on a node of another CPU that has QEMU, use --emulate",
    [REMEDY_FORCE_LOSS] = "%m; to go on all the same, use --force",
    [REMEDY_REJOIN] = "%m; apply role: absent with --prune, then let it join again",
    [REMEDY_SET_ADVERTISE] = "%m; that is advertise in the file",
    [REMEDY_GIVE_CLUSTER_FILE] =
        "%m\ngive its address in a cluster file, with --cluster FILE or with cluster: in berth.yml",
    [REMEDY_KEEP_UNLOCK_KEY] =
        "%m; after the apply, save what \"berth cluster token unlock\" prints",
    [REMEDY_TRUST_FILE] = "%a needs --trusted",
    [REMEDY_TRUST_PLUGIN] = "%m; it gets them with --trusted",
    [REMEDY_GIVE_REMOTE] = "%m; give --remote, or write clone: {disable: true}",
    [REMEDY_GIVE_REF] = "%m; give --branch, --tag or --ref",
    [REMEDY_SKIP_PIPELINE] = "%m; to go on without that, use --skip \"%a\"",
    [REMEDY_ALLOW_EMPTY] =
        "%m\nchoose a build with --branch, --tag or --event, or accept this with --allow-empty",
    [REMEDY_GIVE_SECRET] = "%m; see --secret",
    [REMEDY_GIVE_BUILD_VARIABLE] = "%m; give it with --var %a=VALUE",
    [REMEDY_CHOOSE_KUBE_CONTEXT] = "%m; choose one with --context",
    [REMEDY_GIVE_KUBECONFIG] = "%m; see --kubeconfig",
    [REMEDY_WAIT_FOR_NODE] = "%m\nif the cluster adds nodes on demand, use --wait-for-node 10m",
    [REMEDY_NAME_RUNTIME] = "%m, or name a running Docker or Podman with --runtime",
    [REMEDY_CHECK_RUNTIME] =
        "%m; give --runtime the socket of a running Docker or Podman, or leave it out",
    [REMEDY_CHANGE_RUNTIME] = "%m; give --runtime the socket of a Docker or a Podman",
    [REMEDY_GIVE_DATA_DIRECTORY] = "--data is empty",
    [REMEDY_CHANGE_DATA_DIRECTORY] = "%m, or give this one another --data",
    [REMEDY_START_ANEW] = "%m, or start anew with another --data",
    [REMEDY_CHANGE_SOCKET] = "%m; name another with --listen",
};
