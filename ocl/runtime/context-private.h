/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context as the rest of the runtime sees it. */
#pragma once

#include "ocl/runtime/backend.h"
#include "ocl/runtime/budget.h"
#include "ocl/runtime/checker.h"
#include "ocl/runtime/context.h"
#include "ocl/runtime/dispatcher.h"
#include "ocl/runtime/program-table.h"

typedef struct _OclSlot OclSlot;

struct _OclContext
{
  gint ref_count;

  /* Fixed once open */
  OclDevice *device;
  gchar *limits;
  const OclBackend *backend;
  OclSession *session;
  OclBudget *budget;
  OclProgramTable *programs;
  OclWatchFunc watch; /* NULL except during a check */
  gpointer watch_data;
  guint generation; /* of the process that opened it */
  OclDispatcher *dispatcher; /* NULL where streams launch best on their own threads */
  OclSlot *slot; /* its place in the registry; NULL around an application's cl_context */
  void (*leave_slot) (OclSlot *slot, OclContext *context); /* called as it is freed */

  /* Atomic */
  gint family;
  gint lost;
  gint launches_singly; /* the driver's sequences are not used */
  gint retries; /* retries that ocl_context_recover() has allowed on this very context */
  gint n_warnings;

  GMutex lock;
  gchar *loss; /* why it is lost */
  GQueue warnings;
  GHashTable *warned; /* topics */
  GHashTable *shared; /* see shared.c */
  GHashTable *verdicts; /* a program's name and defines -> its verdict; see trust.c */
  GHashTable *refused; /* names */

  GMutex checking; /* held during a check, and taken before @lock */
  OclChecker *checker;

  GMutex service_lock;
  OclQueue *service; /* for blocking transfers; made at first use */
};

/* Opens @device, without testing it. @foreign is an application's cl_context, or NULL. */
OclContext *ocl_context_open (
    const OclDevice *device, const gchar *limits, gpointer foreign, GError **error);

/* A new reference, or NULL if @context is already being freed. */
OclContext *ocl_context_try_ref (OclContext *context);

/* Queues a warning, unless one on the static string @topic has been queued before. */
void ocl_context_warn (OclContext *context, const gchar *topic, const gchar *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Takes a backend's @failure, applies what it means for @context, and moves it to @error. */
void ocl_context_report (OclContext *context, GError *failure, GError **error);

/* Whether @context came with a fork. Its threads and its driver's are then gone, so it counts as
 * lost, and nothing of it is waited for or freed. */
gboolean ocl_context_is_inherited (OclContext *context);

/* Fails if @context is lost. */
gboolean ocl_context_check (OclContext *context, GError **error);
