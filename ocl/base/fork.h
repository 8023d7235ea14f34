/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps the engine usable in a child that was forked without exec. Such a child has one thread, and
 * a copy of every lock as it stood. */
#pragma once

#include <glib.h>
#include <pthread.h>

/* How many forks lie between the process that loaded the engine and this one. */
guint ocl_fork_get_generation (void);

/* At file scope: has each fork wait for the static GMutex @mutex, so that the child finds it free
 * and its data whole. For locks that are held briefly, and never while another is taken. */
#define OCL_HOLD_ACROSS_FORK(mutex) \
  static void mutex##_take (void) \
  { \
    g_mutex_lock (&(mutex)); \
  } \
  static void mutex##_give (void) \
  { \
    g_mutex_unlock (&(mutex)); \
  } \
  __attribute__ ((constructor)) static void mutex##_watch_forks (void) \
  { \
    pthread_atfork (mutex##_take, mutex##_give, mutex##_give); \
  } \
  G_STATIC_ASSERT (sizeof (mutex) == sizeof (GMutex))

/* At file scope: has each forked child call @func first. It may only assign to variables. */
#define OCL_CALL_IN_FORKED_CHILD(func) \
  __attribute__ ((constructor)) static void func##_watch_forks (void) \
  { \
    pthread_atfork (NULL, NULL, func); \
  } \
  static void func (void)
