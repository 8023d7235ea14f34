/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists of names: those gathered for one error, each once and in the order they came, and the fixed
 * ones in the readers' tables. */
#pragma once

#include "ocl/model/builder.h"

typedef struct _OclNameList OclNameList;

OclNameList *ocl_name_list_new (void);
void ocl_name_list_free (OclNameList *list);

/* Adds @name, and the layer where it is used, if any. The strings must outlive the list. */
void ocl_name_list_add (OclNameList *list, const gchar *name, const gchar *user);

/* A net's layers, in order: one of an unsupported @type that reads the blob @input (or NULL), and a
 * supported one with weights. Only a tail after the last of those is worth cutting off. */
void ocl_name_list_add_unsupported (
    OclNameList *list, const gchar *type, const gchar *user, const gchar *input);
void ocl_name_list_pass_weights (OclNameList *list);

/* Unless the list is empty, leaves the error that these @things are not supported. */
void ocl_name_list_refuse_unsupported (
    const OclNameList *list, OclBuilder *builder, const gchar *things);

/* Leaves the error that there is no output @name, and offers the first of the list. */
void ocl_name_list_refuse_output (const OclNameList *list, OclBuilder *builder, const gchar *name);

/* The place of @word among the space-separated @words, or -1. */
gint ocl_words_find (const gchar *words, const gchar *word);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (OclNameList, ocl_name_list_free)
