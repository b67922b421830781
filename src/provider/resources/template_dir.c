/* template_dir. Its ID is the digest of what it renders, so only content can change it. */
#include "provider/resources/resources.h"

#include "base/each.h"
#include "base/text.h"
#include "directory/destination.h"
#include "provider/framework/diagnostics.h"
#include "provider/framework/name_locks.h"

/* The digests of what hashicorp/template wrote, by path. That provider keeps no manifest. */
#define PRIVATE_INHERITED "inherited"

static json_t *write_path(const json_t *value, G_GNUC_UNUSED GError **error)
{
    g_autofree char *absolute = g_canonicalize_filename(json_text(value, ""), NULL);
    return json_string(absolute) ?: json_incref((json_t *)value);
}

static const Converter path_converter = {write_path};

/* clang-format off */
static const Attribute attributes[] = {
    {"id", ATTR_STRING, ATTR_COMPUTED, "The digest of the rendered files' paths, content and run bits."},
    {"source_dir", ATTR_STRING, ATTR_REQUIRED, "The directory of templates.", .converter = &path_converter},
    {"destination_dir", ATTR_STRING, ATTR_REQUIRED | ATTR_REPLACES, "Where the results go. Files that this resource did not write stay.", .converter = &path_converter},
    {"vars", ATTR_STRING_MAP, 0, "The templates' variables."},
    {"copy", ATTR_STRING_SET, 0, "Globs of the files to copy without rendering them."},
    {0},
};
/* clang-format on */

static bool validate(Call *call, G_GNUC_UNUSED GError **error)
{
    call_require_text(call, WORDS("source_dir", "destination_dir"));
    return true;
}

static Directory *render(const Call *call, Diagnostics *found)
{
    const TemplateOptions options = {json_at(call->state, "vars"), .cancel = call_cancel(call)};
    g_autoptr(Renderer) renderer = renderer_new(&options, found);
    g_auto(GStrv) copied = json_to_strv(json_at(call->state, "copy"));
    const DirectoryInput input = {json_text(call->state, "source_dir"), NOWHERE, renderer, copied,
                                  call_cancel(call)};
    return renderer ? directory_read(&input, found) : NULL;
}

static json_t *digests_of(const Directory *directory)
{
    json_t *digests = json_object();
    EACH (const DirectoryFile, file, directory->files) {
        g_autofree char *digest = content_digest(file->data);
        json_object_set_new(digests, file->path, json_string(digest));
    }
    return digests;
}

static bool is_inherited(const Call *call)
{
    return !g_str_has_prefix(json_text(call->prior, "id"), "sha256:");
}

static bool refresh(Call *call, G_GNUC_UNUSED GError **error)
{
    if (!g_file_test(json_text(call->state, "destination_dir"), G_FILE_TEST_EXISTS))
        return call_remove_state(call);
    if (is_inherited(call) && !json_at(call->private_state, PRIVATE_INHERITED)) {
        g_autoptr(Diagnostics) ignored = diagnostics_new();
        g_autoptr(Directory) directory = render(call, ignored);
        json_put(call->private_state, PRIVATE_INHERITED, directory ? digests_of(directory) : NULL);
    }
    return true;
}

static bool is_as_before(const Call *call, const Directory *directory)
{
    const json_t *inherited = json_at(call->private_state, PRIVATE_INHERITED);
    json_auto_t *digests = inherited ? digests_of(directory) : NULL;
    g_autofree char *digest = directory_digest(directory);
    return is_inherited(call) ? json_same(digests, inherited)
                              : json_text_is(call->prior, "id", digest);
}

static bool is_current(Call *call)
{
    /* Another resource may be about to make it. */
    const char *source = json_text(call->state, "source_dir");
    if (!g_file_test(source, G_FILE_TEST_EXISTS)) {
        call_warn(call, "source_dir",
                  "%s does not exist; unless this plan makes it first, apply will fail", source);
        return false;
    }
    g_autoptr(Diagnostics) found = diagnostics_new();
    g_autoptr(Directory) directory = render(call, found);
    g_autoptr(Destination) destination =
        directory && call->prior && !call_replaces(call)
            ? destination_diff(directory, json_text(call->state, "destination_dir"),
                               call_cancel(call), found)
            : NULL;
    call_report(call, directory ? "destination_dir" : "source_dir", found);
    return destination && !destination_changes(destination)->len && is_as_before(call, directory);
}

/* The files may change before apply, so a new ID is always planned as unknown. */
static bool plan(Call *call, G_GNUC_UNUSED GError **error)
{
    if (!call_inputs_are_known(call) || !is_current(call) || call_changes(call, ""))
        json_put(call->state, "id", value_unknown());
    return true;
}

static bool inherit(Call *call, const char *path, GError **error)
{
    const json_t *digests = json_at(call->private_state, PRIVATE_INHERITED);
    if (digests && !destination_adopt(path, digests, call_cancel(call), error))
        return false;
    json_put(call->private_state, PRIVATE_INHERITED, NULL);
    return true;
}

static bool write_files(Call *call, GError **error)
{
    const char *path = json_text(call->state, "destination_dir");
    g_autofree char *name = g_canonicalize_filename(path, NULL);
    call_lock_name(call, name);
    if (!call_reserve_name(call, "destination_dir", name) || !inherit(call, path, error))
        return false;

    g_autoptr(Diagnostics) found = diagnostics_new();
    g_autoptr(Directory) directory = render(call, found);
    g_autoptr(Destination) destination =
        directory ? destination_diff(directory, path, call_cancel(call), found) : NULL;
    call_report(call, directory ? "destination_dir" : "source_dir", found);
    if (!destination || !destination_write(destination, error))
        return false;
    g_autofree char *digest = directory_digest(directory);
    json_put(call->state, "id", json_string(digest));
    return true;
}

static bool remove_files(Call *call, GError **error)
{
    const char *path = json_text(call->prior, "destination_dir");
    g_autofree char *name = g_canonicalize_filename(path, NULL);
    call_lock_name(call, name);
    if (!call_release_name(call, name))
        return true;
    g_autoptr(Diagnostics) found = diagnostics_new();
    bool cleared = inherit(call, path, error) && destination_clear(path, call_cancel(call), found);
    call_report(call, NULL, found);
    return cleared;
}

const Resource template_dir_resource = {
    "template_dir",           "A directory of templates, rendered into another directory.",
    .attributes = attributes, .validate = validate,
    .read = refresh,          .plan = plan,
    .create = write_files,    .update = write_files,
    .remove = remove_files,
};
