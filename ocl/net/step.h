/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The contract between the executor and its kernels. A step is what is left of one or more layers
 * after fusion; a method is one way to compute steps of a kind, and one row of a family's table. */
#pragma once

#include "ocl/net/view.h"
#include "ocl/runtime/runtime.h"

typedef enum
{
  /* output = activation (convolution (inputs[0]) + bias + inputs[1]), all maps; inputs[1], the
   * residual, is optional. An inner product is a 1x1 convolution of 1x1 images. A layer whose
   * packed weights pass the device's largest allocation becomes several steps, each with a range of
   * the output's channels. */
  OCL_STEP_CONV,
  OCL_STEP_POOL, /* map to map; the output's shape settles the rounding */
  OCL_STEP_LRN, /* map to map */
  /* output = activation (combine (inputs...)), on any views of the output's shape. */
  OCL_STEP_ELEMENTWISE,
  OCL_STEP_REDUCE, /* any views; means over H and W are OCL_STEP_POOL instead */
  OCL_STEP_SOFTMAX, /* any views */
  OCL_STEP_MATMUL, /* any views, of one rank, with the leading axes already broadcast */
  /* As the graph's operations, along the one axis in @axes. The views differ in no other. */
  OCL_STEP_GATHER,
  OCL_STEP_SCATTER, /* @operation is a NET_COMBINE_* */
  OCL_STEP_TOP_K,
  OCL_STEP_CUMSUM,
  OCL_STEP_LAYER_NORM, /* any views, then the scale and the shift */
  OCL_STEP_ATTENTION, /* any views, as for MATMUL; the bias is broadcast to the scores' shape */
  /* A depthwise CONV with @window and @inner_activation, and a pointwise one. The inputs are the
   * map, the weights of each as ocl_step_pack_plain() writes them, and an optional residual. Such a
   * step is made only where a tuned method accepts it. */
  OCL_STEP_SEPARABLE,
  OCL_STEP_POINTWISE_DEPTHWISE, /* the same in the other order, without a residual */
  /* As SEPARABLE, with the maximum over @window in place of the depthwise CONV. Both inputs for
   * weights are those of the pointwise one. */
  OCL_STEP_POOL_POINTWISE,
} OclStepKind;

#define OCL_STEP_MAX_INPUTS 4

/* A step's output never overlaps its inputs, but may be other channels of the same block: write
 * nothing outside the view, and let nothing outside the inputs' views reach the result. */
typedef struct
{
  OclStepKind kind;
  const gchar *name; /* the first layer's */
  guint n_inputs;
  OclView inputs[OCL_STEP_MAX_INPUTS];
  OclView output;
  NetWindow window; /* CONV, POOL */
  NetActivation activation; /* CONV, ELEMENTWISE */
  gint groups; /* CONV */
  gint operation; /* NET_POOL_*, NET_COMBINE_* or NET_REDUCE_* */
  guint axes; /* REDUCE; SOFTMAX and LAYER_NORM have one: bit i for axis i */
  NetLrn lrn;
  NetLayerNorm layer_norm;
  /* A pointwise CONV first applies @layer_norm to each pixel of floats, and rounds it to half. */
  gboolean normalizes;
  gfloat scale; /* ATTENTION */
  NetActivation inner_activation; /* of the first of two convolutions */
  gboolean pools; /* POINTWISE_DEPTHWISE: the output is the maximum of each 2x2 pixels */
  gboolean adds_last; /* SEPARABLE: the residual is added after the activation */
} OclStep;

/* What methods are chosen for. */
typedef struct
{
  const OclDevice *device;
  OclFamily family;
  gboolean half; /* most activations are stored as half: see each view */
  gboolean spare_memory; /* the budget has room for weights transformed into a larger form */
  OclContext *context; /* whose refusals rule methods out, or NULL */
  const gchar *variant; /* see OclNetParams */
} OclNetTarget;

/* A convolution's constants, with all that could be folded into them. */
typedef struct
{
  const gfloat *weights; /* [output channels][input channels / groups][height][width] */
  const gfloat *bias; /* [output channels], never NULL */
} OclConvWeights;

#define OCL_STEP_MAX_KERNELS 4

typedef struct _OclMethod OclMethod;

/* One step as one executor holds it. */
typedef struct
{
  const OclStep *step;
  const OclMethod *method;
  const OclNetTarget *target;
  OclStream *stream;
  guint max_batch;
  gboolean batch_invariant; /* a batch must give the very bits that its items would give alone */
  OclBuffer *inputs[OCL_STEP_MAX_INPUTS], *output; /* the views' blocks */
  OclBuffer *weights; /* what pack() wrote, or NULL */
  OclBuffer *scratch; /* shared by all steps, so it holds nothing on entry; or NULL */
  OclKernel *kernels[OCL_STEP_MAX_KERNELS]; /* set by ocl_task_add_kernel(), in order */
  guint n_kernels;
  GHashTable *kernel_cache; /* private */
} OclTask;

/* Only @prepare and @launch are required. */
struct _OclMethod
{
  const gchar *name; /* for listings, such as "winograd" */
  OclStepKind kind;
  gboolean (*accepts) (const OclStep *step, const OclNetTarget *target);

  /* CONV only. @packed is zeroed, and is uploaded once for all runners and batch sizes. */
  guint64 (*get_packed_size) (const OclStep *step, const OclNetTarget *target);
  void (*pack) (
      const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed);

  /* The bytes of scratch memory that a launch of @batch items needs. */
  guint64 (*get_scratch_size) (const OclStep *step, const OclNetTarget *target, guint batch);

  /* Adds every kernel that @launch may use for batches up to max_batch. */
  gboolean (*prepare) (OclTask *task, GError **error);
  void (*launch) (const OclTask *task, guint batch);

  gboolean can_normalize; /* @accepts knows of OclStep.normalizes */
};

/* Appends a kernel to @task's. The executor owns it, and shares it among tasks that ask alike. */
gboolean ocl_task_add_kernel (OclTask *task, const OclKernelDesc *desc, GError **error);

/* Launch arguments, with their reach for @batch items. An input that the step lacks gives the first
 * one's buffer, since a kernel takes no NULL. */
OclArg ocl_task_input (const OclTask *task, guint index, guint batch);
OclArg ocl_task_output (const OclTask *task, guint batch);
OclArg ocl_task_weights (const OclTask *task);

/* The weights of one output channel of a convolution. */
gsize ocl_step_get_filter_length (const OclStep *step);

/* Whether a convolution reads each pixel alone, and whether it reads each channel alone. */
gboolean ocl_step_is_pointwise (const OclStep *step);
gboolean ocl_step_is_depthwise (const OclStep *step);

/* A step of that kind as a kernel's argument. */
NetConv ocl_step_get_conv (const OclStep *step, guint batch);
NetElementwise ocl_step_get_elementwise (const OclStep *step, guint batch);
NetLines ocl_step_get_lines (const OclStep *step, guint batch); /* SOFTMAX, LAYER_NORM */

/* Writes @count output channels from @first as a panel: a row of biases, then a row of weights for
 * each [window row][window column][input channel of the group]. Rows are @width floats apart. */
void ocl_step_pack_panel (const OclStep *step, const OclConvWeights *from, gsize first, gsize count,
    gsize width, gfloat *panel);

/* A method's get_packed_size() and pack() for all channels as one panel. */
guint64 ocl_step_get_plain_size (const OclStep *step, const OclNetTarget *target);
void ocl_step_pack_plain (
    const OclStep *step, const OclNetTarget *target, const OclConvWeights *from, gpointer packed);

/* A method's launch() for a kernel that takes a NetLines, and a line per work-item. */
void ocl_task_launch_softmax (const OclTask *task, guint batch);

/* The most bytes in one buffer: what the device allows, and a kernel's 32-bit index reaches. */
static inline guint64
ocl_net_target_get_buffer_limit (const OclNetTarget *target)
{
  return MIN (target->device->max_allocation, G_MAXINT32);
}
