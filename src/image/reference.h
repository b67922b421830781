/* Image references: [REGISTRY/]PATH[:TAG][@DIGEST], with Docker Hub's short forms. */
#pragma once

#include "base/error.h"

#define DOCKER_HUB "docker.io"

typedef struct {
    char *registry; /* DOCKER_HUB if none was written */
    char *path;     /* with "library/" where Docker Hub implies it */
    char *tag;      /* "latest" if neither a tag nor a digest was written; may be NULL */
    char *digest;   /* may be NULL */
} Image;

Image *image_parse(const char *reference, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* The shortest spelling that keeps the tag, which is the one that Docker stores. */
char *image_format(const Image *image);

/* The same, from text to text. A reference that does not parse is copied. */
char *image_normalize(const char *reference);

/* `reference`, pinned to `digest` unless it names a digest itself. */
char *image_pin(const char *reference, const char *digest);

/* Whether `live` is what deploying `written` gave: the same reference, pinned or not. */
bool image_came_from(const char *live, const char *written);

bool image_digest_is_valid(const char *digest);

/* "REGISTRY/PATH@DIGEST", with the reference's own digest, or else `digest`. NULL with neither. */
char *image_repository_digest(const char *reference, const char *digest);
