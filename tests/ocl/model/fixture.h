/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A folder to write models into, and checks on what the readers make of them. */
#pragma once

#include "ocl/model/model.h"
#include "tests/ocl/model/encode.h"
#include "tests/support/suite.h"

/* A case whose tests have a folder, with a space and an accent in its name. */
TCase *fixture_new_case (const gchar *name);

/* Paths in that folder, which stay valid until the case ends. @size is -1 for a string. */
const gchar *fixture_path (const gchar *name);
const gchar *fixture_write (const gchar *name, gconstpointer data, gssize size);
const gchar *fixture_take (const gchar *name, GByteArray *bytes);

/* Copies small files, joined by a zero byte, to OCLVISION_FUZZ_SEEDS/@target if that variable is
 * set. @second may be NULL. */
void fixture_offer_seed (const gchar *target, const gchar *first, const gchar *second);

/* ocl_model_load(), after offering the files as a seed */
OclModel *fixture_load (OclModelSource source, GError **error);

/* Fails unless @error holds each part of @expected, where "|" separates parts. */
void fixture_check_error (const GError *error, const gchar *expected);

/* Fails unless @values are the numbers in the text @expected. */
void fixture_check_values (const gfloat *values, gsize count, const gchar *expected);

/* @expected is "SHAPE = VALUES", the reference's output for the input -3, -2, -1, 0, 1 and so on;
 * or "!" and the parts of an error. Returns the model, or NULL after an error. */
OclModel *fixture_check (OclModelSource source, const gchar *expected);
