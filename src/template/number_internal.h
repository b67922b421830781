/* Numbers as Terraform has them: binary floating point of 512 bits. */
#pragma once

#include "template/value_internal.h"

/* A number to compute into. */
Value *number_new(Evaluation *eval);

/* Refuses what is infinite, or has too large an exponent. */
const Value *number_checked(Evaluation *eval, const Value *number);

const Value *number_from_integer(Evaluation *eval, int64_t integer);

/* The shortest decimal that reads as `real`, which is what a user wrote: 0.1 stays 0.1. */
const Value *number_from_double(Evaluation *eval, double real);

const Value *number_parse(Evaluation *eval, const char *text);

/* Fails for NULL, for what is no number, for a fraction and past 64 bits. */
bool number_to_integer(Evaluation *eval, const Value *value, int64_t *integer);

/* The fewest digits that read back the same, never with an exponent. */
char *number_format(const Value *number);

/* Likewise, but as 1e+06 from a million up and below 0.0001, as Go's %g has it. */
char *number_format_compact(const Value *number);

/* MPFR's form of an operation on two numbers. */
typedef int Arithmetic(mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_rnd_t rounding);

const Value *number_compute(Evaluation *eval, Arithmetic *operation, const Value *a,
                            const Value *b);
