#include "provider/framework/remedies.h"

/* See remedy_apply() for the placeholders. */
RemedyTexts provider_remedies = {
    [REMEDY_CHOOSE_MANAGER] = "%m, with \"host\"",
    [REMEDY_CHOOSE_ENGINE] =
        "%m, or choose another engine with \"host\"; without one, \"berth serve\" runs stacks on "
        "this machine",
    [REMEDY_START_SERVE] = "%m; start \"berth serve\", or choose another engine with \"host\"",
    [REMEDY_ENABLE_TLS] = "%m; set \"cert_path\" or the three materials",
    [REMEDY_CHECK_CERTIFICATES] = "%m and the certificates",
    [REMEDY_GIVE_AS_FILE] = "%m; a file is given in files",
    [REMEDY_CHOOSE_FILE] = "%m; choose with files",
    [REMEDY_NAME_FILE] = "%m: name one in files, or create %a",
    [REMEDY_DESTROY_STACK] = "%m; to remove a stack, remove its resource",
    [REMEDY_BUILD] = "%m; build and push the image first, and name it under image",
    [REMEDY_RESOLVE_IMAGE] = "%m; use resolve_image",
    [REMEDY_FORCE_PLACEMENT] = "%m; if nodes are on their way, set force = true",
    [REMEDY_BUILD_OR_FORCE] =
        "%m; build it for one of them or, if nodes are on their way, set force = true",
    [REMEDY_GIVE_PLATFORM] = "%m; say which with the key \"platform\"",
    [REMEDY_PLATFORM_OR_FORCE] =
        "%m; say which with the key \"platform\" or, to let any node have it, set force = true",
    [REMEDY_PLATFORM_OR_ANY_NODE] =
        "%m; say which with the key \"platform\", or any node may get it",
    [REMEDY_NEVER_RESOLVE] = "%m, or, if the nodes already have it, set resolve_image = \"never\"",
    [REMEDY_SEND_CREDENTIALS] = "%m; set with_registry_auth = true",
    [REMEDY_SEND_CREDENTIALS_TO_PULL] =
        "%m; to give them your credentials, set with_registry_auth = true",
    [REMEDY_SEND_CREDENTIALS_IF_PRIVATE] =
        "%m; if the image is private, set with_registry_auth = true",
    [REMEDY_PRUNE] = "%m; prune = true removes it",
    [REMEDY_PRUNE_FOR_PORT] = "%m; prune = true removes that service first",
    [REMEDY_PRUNE_FOR_NETWORK] = "%m; set prune = true, or give the network a new name",
    [REMEDY_RESUME] = "%m, or set resume = true",
    [REMEDY_RESUME_TO_RETRY] = "%m, or try again with resume = true",
    [REMEDY_RESUME_AFTER_FAILURE] =
        "%m\nfix the service or, if the cause has passed, set resume = true",
    [REMEDY_READ_LOGS] = "%m; berth logs has its log",
    [REMEDY_READ_LOGS_AND_RESUME] =
        "%m; berth logs has its log\nfix the service or, if the cause has passed, set resume ="
        " true",
    [REMEDY_RERUN_JOBS] =
        "to run what failed again with the same spec, use \"berth restart%{ --only } %z\"",
    [REMEDY_RERUN_JOBS_AND_APPLY] =
        "%m; to run what failed again with the same spec, use \"berth restart%{ --only } %z\", "
        "and then apply again",
    [REMEDY_UNLOCK] = "%m, or free it with berth unlock",
    [REMEDY_FORCE_LOSS] = "%m; to go on all the same, set force = true",
    [REMEDY_REJOIN] = "%m; let it leave, and then join again",
    [REMEDY_SET_ADVERTISE] = "%m; that is advertise here",
    [REMEDY_KEEP_UNLOCK_KEY] = "%m; after the apply, keep unlock_key safe",
};

RemedyTexts standalone_remedies = {
    [REMEDY_FORCE_PLACEMENT] =
        "%m; if nodes are on their way, use depends_on, or set allow_unplaced = true",
    [REMEDY_BUILD_OR_FORCE] =
        "%m; build it for one of them or, if nodes are on their way, use depends_on, or set "
        "allow_unplaced = true",
    [REMEDY_GIVE_PLATFORM] = "%m; say which with platforms blocks",
    [REMEDY_PLATFORM_OR_FORCE] =
        "%m; say which with platforms blocks or, to let any node have it, use depends_on, or "
        "set allow_unplaced = true",
    [REMEDY_PLATFORM_OR_ANY_NODE] = "%m; say which with platforms blocks, or any node may get it",
    [REMEDY_READ_LOGS] = "%m; docker service logs has its log",
    [REMEDY_HOST_MODE_OR_VIP] = "%m: set publish_mode = \"host\", or mode = \"vip\"",
};
