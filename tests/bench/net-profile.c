/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives the best time of each layer of a net, and what this machine's cores and memory could do at
 * best.
 *
 *   bench-net-profile                                 the ceilings alone
 *   bench-net-profile MODEL [WEIGHTS [RUNS [fp16]]]   on the device that GST_OCLVISION_DEVICE names
 */
#include <pthread.h>
#include <sched.h>

#include "ocl/model/model.h"
#include "ocl/net/runner.h"
#include "tests/support/support.h"

#define CHAINS 12 /* independent multiply-adds: more than any core has in flight */
#define ROUNDS 10000000
#define STREAM_BYTES (128 << 20) /* per core: well past the caches */

/* A function that returns the operations it did, on vectors of @bytes. */
#define DEFINE_BURN(name, bytes, attributes) \
  attributes static gpointer name (gpointer result) \
  { \
    typedef gfloat Vector __attribute__ ((vector_size (bytes))); \
    Vector sums[CHAINS], factor = (Vector){ 0 } + *(gfloat *) result; \
    for (gint i = 0; i < CHAINS; i++) \
      sums[i] = factor * (gfloat) i; \
    for (gint round = 0; round < ROUNDS; round++) { \
      _Pragma ("GCC unroll 12") for (gint i = 0; i < CHAINS; i++) sums[i] = \
          sums[i] * factor + factor; \
    } \
    for (gint i = 0; i < CHAINS; i++) \
      *(gfloat *) result += sums[i][0] + sums[i][bytes / 4 - 1]; \
    return GSIZE_TO_POINTER ((gsize) ROUNDS * CHAINS * 2 * (bytes / 4)); \
  }

DEFINE_BURN (burn_baseline, 16, )
#ifdef __x86_64__
DEFINE_BURN (burn_avx2, 32, __attribute__ ((target ("avx2,fma"))))
DEFINE_BURN (burn_avx512, 64, __attribute__ ((target ("avx512f"))))
#endif

static GThreadFunc
choose_burn (void)
{
#ifdef __x86_64__
  if (__builtin_cpu_supports ("avx512f"))
    return burn_avx512;
  if (__builtin_cpu_supports ("fma"))
    return burn_avx2;
#endif
  return burn_baseline;
}

/* Touches each cache line once, in four streams. */
static gpointer
read_memory (gpointer memory)
{
  const gsize quarter = STREAM_BYTES / sizeof (guint32) / 4;
  guint32 *words = memory, sum = 0;

  for (gsize i = 0; i < quarter; i += 16)
    sum += words[i] + words[i + quarter] + words[i + 2 * quarter] + words[i + 3 * quarter];
  words[1] = sum;
  return GSIZE_TO_POINTER (STREAM_BYTES);
}

/* The best of several runs of @work on all cores, in its units per nanosecond. Each thread is tied
 * to a core: a run is over before the scheduler would have spread them. */
static gdouble
measure_rate (GThreadFunc work, gsize bytes)
{
  g_autoptr (GPtrArray) blocks = g_ptr_array_new_with_free_func (g_free);
  gdouble best = 0.0;
  cpu_set_t allowed, one;

  sched_getaffinity (0, sizeof allowed, &allowed);
  for (gint i = 0; i < CPU_COUNT (&allowed); i++)
    g_ptr_array_add (blocks, memset (g_malloc (bytes), 0x3e, bytes));

  for (guint run = 0; run < 8; run++) {
    pthread_t threads[CPU_SETSIZE];
    gint64 start = g_get_monotonic_time ();
    gdouble done = 0.0;
    guint count = 0;

    for (gint core = CPU_SETSIZE - 1; core >= 0; core--) {
      if (!CPU_ISSET (core, &allowed))
        continue;
      pthread_attr_t attributes;
      CPU_ZERO (&one);
      CPU_SET (core, &one);
      pthread_attr_init (&attributes);
      pthread_attr_setaffinity_np (&attributes, sizeof one, &one);
      count += pthread_create (&threads[count], &attributes, work, blocks->pdata[count]) == 0;
      pthread_attr_destroy (&attributes);
    }
    for (guint i = 0; i < count; i++) {
      gpointer units;
      pthread_join (threads[i], &units);
      done += (gdouble) GPOINTER_TO_SIZE (units);
    }
    gdouble rate = done / (gdouble) (g_get_monotonic_time () - start) / 1e3;
    best = MAX (best, rate);
  }
  return best;
}

/* Lowers each step's entry in @least to the nanoseconds that its layer took in the last run. */
static void
note_times (const OclNet *net, OclStream *stream, gdouble *least)
{
  g_autoptr (GArray) profile = ocl_stream_take_profile (stream);

  for (guint i = 0; i < ocl_net_get_n_steps (net); i++) {
    const gchar *name = ocl_net_describe_step (net, i).name;
    gdouble time = 0.0;
    for (guint e = 0; e < profile->len; e++) {
      const OclProfileEntry *entry = &g_array_index (profile, OclProfileEntry, e);
      time += g_strcmp0 (entry->label, name) == 0 ? (gdouble) entry->nanoseconds : 0.0;
    }
    least[i] = least[i] > 0.0 ? MIN (least[i], time) : time;
  }
}

/* Returns the operations of them all. */
static gdouble
print_layers (const OclNet *net, const gdouble *least)
{
  gdouble total = 0.0;

  g_print ("%-26s %-16s %-15s %-15s %8s %8s %6s\n", "layer", "method", "input", "output", "us",
      "GFLOP/s", "GB/s");

  for (guint i = 0; i < ocl_net_get_n_steps (net);) {
    OclNetStepInfo first = ocl_net_describe_step (net, i), step;
    g_autofree gchar *input = ocl_shape_to_string (&first.input);
    g_autofree gchar *output = ocl_shape_to_string (&first.output);
    gdouble flops = 0.0, bytes = 0.0, nanoseconds = least[i];

    for (; i < ocl_net_get_n_steps (net) &&
         g_str_equal ((step = ocl_net_describe_step (net, i)).name, first.name);
         i++) {
      flops += (gdouble) step.flops;
      bytes += (gdouble) (step.weight_bytes + step.activation_bytes);
    }
    g_print ("%-26s %-16s %-15s %-15s %8.1f %8.0f %6.0f\n", first.name, first.method, input, output,
        nanoseconds / 1e3, flops / nanoseconds, bytes / nanoseconds);
    total += flops;
  }
  return total;
}

static gboolean
fill_input (OclNetRunner *runner, GError **error)
{
  const OclNetTensor *input = ocl_net_runner_get_input (runner, 0);
  g_autofree gfloat *values = test_random_floats (1, input->batch_stride, -100.0f, 100.0f);

  return ocl_buffer_write (input->buffer, 0, values, input->batch_stride * sizeof (gfloat), error);
}

static gboolean
profile_net (const OclModelSource *source, guint runs, OclPrecision precision, GError **error)
{
  g_autoptr (OclContext) context = test_context_new (g_getenv ("GST_OCLVISION_LIMITS"));
  g_autoptr (GTimer) timer = g_timer_new ();
  g_autoptr (OclModel) model = ocl_model_load (source, error);
  if (model == NULL)
    return FALSE;

  gdouble read = g_timer_elapsed (timer, NULL), least = G_MAXDOUBLE;
  g_autoptr (OclNet) net = ocl_net_new (
      context, g_steal_pointer (&model->graph), &(OclNetParams){ .precision = precision }, error);
  if (net == NULL)
    return FALSE;

  gdouble packed = g_timer_elapsed (timer, NULL);
  g_autoptr (OclStream) stream = ocl_stream_new (context, "bench", OCL_STREAM_PROFILE, error);
  g_autoptr (OclNetRunner) runner =
      stream != NULL ? ocl_net_runner_new (net, stream, &(OclNetRunnerParams){ 0 }, error) : NULL;
  if (runner == NULL || !fill_input (runner, error))
    return FALSE;

  gdouble ready = g_timer_elapsed (timer, NULL);
  g_autofree gdouble *layer_times = g_new0 (gdouble, ocl_net_get_n_steps (net));
  g_array_unref (ocl_stream_take_profile (stream));
  for (guint run = 0; run < runs; run++) {
    g_timer_start (timer);
    if (!ocl_net_runner_run (runner, 1, error))
      return FALSE;
    gdouble elapsed = g_timer_elapsed (timer, NULL);
    least = MIN (least, elapsed);
    note_times (net, stream, layer_times);
  }

  gdouble flops = print_layers (net, layer_times);
  g_print ("%s: %.3f GFLOP; best run %.2f ms; read %.2f s, packed %.2f s, built %.2f s; weights "
           "%.1f MB, "
           "activations %.1f MB\n",
      ocl_context_get_device (context)->name, flops / 1e9, least * 1e3, read, packed - read,
      ready - packed, (gdouble) ocl_net_get_usage (net).bytes_in_use / 1e6,
      (gdouble) ocl_account_get_usage (ocl_stream_get_account (stream)).bytes_in_use / 1e6);
  return TRUE;
}

int
main (int argc, char **argv)
{
  g_autoptr (GError) error = NULL;

  if (argc < 2) {
    g_print ("{\"gflops\": %.0f, \"gigabytes_per_second\": %.1f}\n",
        measure_rate (choose_burn (), 256), measure_rate (read_memory, STREAM_BYTES));
    return 0;
  }

  OclModelSource source = { argv[1], argc > 2 && *argv[2] != '\0' ? argv[2] : NULL };
  guint runs = argc > 3 ? (guint) g_ascii_strtoull (argv[3], NULL, 10) : 20;
  OclPrecision precision =
      argc > 4 && g_str_equal (argv[4], "fp16") ? OCL_PRECISION_FP16 : OCL_PRECISION_FP32;
  if (!profile_net (&source, MAX (runs, 1), precision, &error)) {
    g_printerr ("%s\n", error->message);
    return 1;
  }
  return 0;
}
