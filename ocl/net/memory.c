/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/memory.h"

/* A block is in use from step @first to step @last, both included. */
typedef struct
{
  guint block;
  gsize size;
  guint first, last;
} Lifetime;

static void
touch (Lifetime *lifetime, guint step)
{
  lifetime->first = MIN (lifetime->first, step);
  lifetime->last = MAX (lifetime->last, step);
}

static Lifetime *
find_lifetimes (const OclPlan *plan)
{
  Lifetime *lifetimes = g_new0 (Lifetime, plan->blocks->len);

  for (guint b = 0; b < plan->blocks->len; b++)
    lifetimes[b] = (Lifetime){ b, g_array_index (plan->blocks, OclBlock, b).size, G_MAXUINT, 0 };

  for (guint s = 0; s < plan->steps->len; s++) {
    const OclStep *step = &g_array_index (plan->steps, OclPlanStep, s).step;
    touch (&lifetimes[step->output.block], s);
    for (guint i = 0; i < step->n_inputs; i++)
      touch (&lifetimes[step->inputs[i].block], s);
  }
  for (guint i = 0; i < plan->n_inputs; i++) {
    touch (&lifetimes[plan->inputs[i].view.block], 0);
    touch (&lifetimes[plan->inputs[i].view.block], plan->steps->len);
  }
  for (guint i = 0; i < plan->n_outputs; i++)
    touch (&lifetimes[plan->outputs[i].view.block], plan->steps->len);
  return lifetimes;
}

static int
compare_largest_first (const void *a, const void *b)
{
  const Lifetime *one = a, *other = b;

  if (one->size != other->size)
    return one->size > other->size ? -1 : 1;
  return one->block < other->block ? -1 : 1;
}

OclMemoryPlan *
ocl_memory_plan_new (const OclPlan *plan)
{
  guint n_blocks = plan->blocks->len;
  g_autofree Lifetime *lifetimes = find_lifetimes (plan);
  /* For each slot, one more than the last block that found it busy. */
  g_autofree guint *busy_for = g_new0 (guint, n_blocks);
  OclMemoryPlan *memory = g_new0 (OclMemoryPlan, 1);

  memory->slots = g_new (guint, n_blocks);
  memory->sizes = g_array_new (FALSE, FALSE, sizeof (gsize));

  /* Largest first, so that any slot that is free is also large enough. */
  qsort (lifetimes, n_blocks, sizeof (Lifetime), compare_largest_first);
  for (guint i = 0; i < n_blocks; i++) {
    const Lifetime *lifetime = &lifetimes[i];
    memory->slots[lifetime->block] = OCL_NO_SLOT;
    if (lifetime->first > lifetime->last ||
        g_array_index (plan->blocks, OclBlock, lifetime->block).is_constant)
      continue;

    for (guint j = 0; j < i; j++) {
      guint taken = memory->slots[lifetimes[j].block];
      if (taken != OCL_NO_SLOT && lifetimes[j].first <= lifetime->last &&
          lifetime->first <= lifetimes[j].last)
        busy_for[taken] = i + 1;
    }
    guint slot = 0;
    while (busy_for[slot] == i + 1)
      slot++;
    if (slot == memory->sizes->len)
      g_array_append_val (memory->sizes, lifetime->size);
    memory->slots[lifetime->block] = slot;
  }
  return memory;
}

void
ocl_memory_plan_free (OclMemoryPlan *memory)
{
  g_free (memory->slots);
  g_array_unref (memory->sizes);
  g_free (memory);
}

guint64
ocl_memory_plan_get_size (const OclMemoryPlan *memory)
{
  guint64 size = 0;

  for (guint i = 0; i < memory->sizes->len; i++)
    size += g_array_index (memory->sizes, gsize, i);
  return size;
}
