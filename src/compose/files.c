/* Reading the files of a stack, which may be encrypted. */
#include "compose/internal.h"

#include "base/file.h"
#include "base/path.h"
#include "document/decrypt.h"
#include "document/unread.h"

static void report_failure(Loader *loader, Position asked_at, GError *error)
{
    path_shorten_in_error(loader, error);
    diagnose_failure(loader->diagnostics, asked_at, error);
}

GBytes *files_read(Loader *loader, const char *path, Position asked_at)
{
    if (loader->result->unread && text_is_unread(path)) {
        diagnose_as(loader->diagnostics, SEVERITY_ERROR, DIAGNOSIS(PROBLEM_NOT_COMPARED), asked_at,
                    NULL, "this path comes from an encrypted file, so a plan needs the keys");
        return NULL;
    }
    g_autoptr(GError) error = NULL;
    g_autofree char *whole = path_to_open(loader, path);
    GBytes *content = path_check_confined(whole, loader->input->root, &error)
                          ? file_read(whole, TEXT_FILE_LIMIT, &error)
                          : NULL;
    if (!content)
        report_failure(loader, asked_at, error);
    return content;
}

static GBytes *decrypt(Loader *loader, const char *path, Position asked_at, GBytes *cipher)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *absolute = path_absolute(loader, path);
    GBytes *content = decrypt_cached(loader->input->decrypted, absolute, cipher,
                                     loader->input->decrypt_environment, &error);
    if (!content)
        report_failure(loader, asked_at, error);
    return content;
}

static void note_unread(const Loader *loader)
{
    if (!loader->result->unread)
        loader->result->unread = json_object();
}

GBytes *files_decrypt(Loader *loader, const json_t *definition, const char *path, GBytes *content)
{
    if (json_is_false(json_at(definition, "x-berth.decrypt")) || !decrypt_is_needed(content))
        return g_bytes_ref(content);
    if (loader->input->no_decrypt) {
        note_unread(loader);
        return unread_content();
    }
    GBytes *plain =
        decrypt(loader, path, origins_find(loader->origins, definition, "file"), content);
    if (plain)
        g_hash_table_add(loader->result->decrypted, g_bytes_ref(plain));
    return plain;
}

GBytes *files_read_content(Loader *loader, const json_t *definition)
{
    const char *path = json_text(definition, "file");
    g_autoptr(GBytes) content =
        files_read(loader, path, origins_find(loader->origins, definition, "file"));
    return content ? files_decrypt(loader, definition, path, content) : NULL;
}

/* Notes each word of the value too, because a command is split into words. */
static void note_confidential(Loader *loader, json_t *value, const char *file_digest)
{
    g_auto(GStrv) words = g_strsplit_set(json_string_value(value), " \t\n\"'\\", -1);
    json_auto_t *texts = words[0] && words[1] ? json_from_strv(words) : json_array();
    json_array_insert(texts, 0, value);
    json_array_extend(loader->result->confidential, texts);
    JSON_EACH (text, texts)
        json_object_set_new(loader->result->ciphertexts, json_string_value(text),
                            json_string(file_digest));
}

static void parse_env(Loader *loader, GBytes *content, const char *path, EnvFormat format,
                      const Variables *outer, Variables *into)
{
    g_autofree char *name = path_to_show(loader, path);
    g_autofree char *text = content ? file_decode_text(content, name, loader->diagnostics) : NULL;
    if (text)
        envfile_parse(text, name, format, outer, into, loader->diagnostics);
}

static void read_without_keys(Loader *loader, GBytes *cipher, const char *path, EnvFormat format,
                              const Variables *outer, Variables *into)
{
    note_unread(loader);
    into->has_unread = true;
    g_autoptr(GBytes) names = decrypt_names_only(cipher);
    if (names) {
        parse_env(loader, names, path, format, outer, into);
        return;
    }
    variables_set_all_unread(into);
    g_autofree char *name = path_to_show(loader, path);
    diagnose_as(loader->diagnostics, SEVERITY_WARNING, DIAGNOSIS(PROBLEM_NOT_COMPARED),
                (Position){g_intern_string(name)}, NULL,
                "its names are encrypted too, so it may set any variable; sops leaves those of a "
                "dotenv file readable");
}

void files_read_env(Loader *loader, const char *path, Position asked_at, EnvFormat format,
                    const Variables *outer, Variables *into)
{
    g_autoptr(GBytes) content = files_read(loader, path, asked_at);
    if (!content || !decrypt_is_needed(content)) {
        parse_env(loader, content, path, format, outer, into);
        return;
    }
    if (loader->input->no_decrypt) {
        read_without_keys(loader, content, path, format, outer, into);
        return;
    }
    g_autoptr(GBytes) plain = decrypt(loader, path, asked_at, content);
    json_auto_t *before = variables_to_json(into);
    parse_env(loader, plain, path, format, outer, into);
    json_auto_t *after = variables_to_json(into);
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
    JSON_EACH_MEMBER (variable, value, after)
        if (!json_same(value, json_object_get(before, variable)))
            note_confidential(loader, value, digest);
}
