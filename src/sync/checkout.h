/* A copy of one branch or tag of a repository, which is made anew whenever it is damaged. */
#pragma once

#include "base/cancel.h"
#include "base/error.h"

typedef struct {
    const char *repository;
    const char *branch;    /* or a tag; NULL for the default branch */
    const char *directory; /* absolute; it is made if it is missing */
    bool verify;           /* take only commits that `git verify-commit` accepts */
    const Cancel *cancel;
} CheckoutOptions;

typedef struct Checkout Checkout;

/* The texts of `options` must outlive the result. */
Checkout *checkout_new(const CheckoutOptions *options);
void checkout_free(Checkout *checkout);

/* Keeps other processes off the directory. It waits for them. */
bool checkout_lock(Checkout *checkout, GError **error);
void checkout_unlock(Checkout *checkout);

/* The top of the files, with no link in it. It is known after checkout_lock(). */
const char *checkout_root(const Checkout *checkout);

/* What the branch or tag is in the repository now, as an ID to compare. */
char *checkout_ask(Checkout *checkout, GError **error);

typedef struct {
    char *head; /* as checkout_ask() gives it: for a tag, this may be no commit's ID */
    char *commit, *subject;
    bool rewritten; /* the commit before is not among its ancestors */
} CheckedOut;

void checked_out_clear(CheckedOut *checked_out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckedOut, checked_out_clear)

/* After checkout_ask(): leaves just the files of what that found, or of something newer. */
bool checkout_update(Checkout *checkout, CheckedOut *result, GError **error);
