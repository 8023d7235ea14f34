/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "ocl/net/planner.h"

OclView
ocl_planner_add_block (OclPlanner *planner, OclView layout, gboolean is_half)
{
  OclBlock block = { .size = (gsize) layout.batch_stride * (is_half ? 2 : 4) };

  layout.block = planner->plan->blocks->len;
  layout.is_half = is_half;
  g_array_append_val (planner->plan->blocks, block);
  return layout;
}

OclView
ocl_planner_add_constant (OclPlanner *planner, const OclShape *shape, GBytes *data)
{
  OclView view = ocl_planner_add_block (planner, ocl_view_row_major (shape), FALSE);
  OclBlock *block = &g_array_index (planner->plan->blocks, OclBlock, view.block);

  block->is_constant = TRUE;
  block->data = data;
  view.batch_stride = 0;
  return view;
}

void
ocl_planner_add_step (OclPlanner *planner, OclPlanStep entry)
{
  entry.step.name = planner->name;
  g_array_append_val (planner->plan->steps, entry);
}

OclView
ocl_planner_add_copy (OclPlanner *planner, OclView from, OclView to)
{
  ocl_planner_add_step (planner,
      (OclPlanStep){ { OCL_STEP_ELEMENTWISE, .n_inputs = 1, .inputs = { from }, .output = to } });
  return to;
}

OclView
ocl_planner_set_view (OclPlanner *planner, const OclTensor *tensor, OclView view)
{
  planner->values[tensor->id].placed = TRUE;
  planner->values[tensor->id].view = view;
  return view;
}

OclView
ocl_planner_get_view (OclPlanner *planner, const OclTensor *tensor)
{
  if (planner->values[tensor->id].placed)
    return planner->values[tensor->id].view;
  return ocl_planner_set_view (planner, tensor,
      ocl_planner_add_constant (planner, &tensor->shape, g_bytes_ref (tensor->data)));
}

OclView
ocl_planner_place_alone (OclPlanner *planner, const OclTensor *tensor, OclView layout)
{
  gboolean is_half = planner->half && !planner->demands[tensor->id].needs_float;

  return ocl_planner_set_view (planner, tensor, ocl_planner_add_block (planner, layout, is_half));
}

static OclView
place_concat (OclPlanner *planner, const OclTensor *whole)
{
  OclShape room = whole->shape;

  room.dims[1] += planner->demands[whole->id].spare_channels;
  OclView layout = ocl_view_usual (&room);
  layout.shape = whole->shape;
  return ocl_planner_place_alone (planner, whole, layout);
}

OclView
ocl_planner_place (OclPlanner *planner, const OclTensor *tensor, OclView layout)
{
  const OclPlacement *values = planner->values;
  const OclDemand *demands = planner->demands;
  g_autoptr (GPtrArray) parts = g_ptr_array_new ();
  const OclTensor *whole = tensor;

  for (; !values[whole->id].placed && demands[whole->id].home != NULL;
       whole = demands[whole->id].home->output)
    g_ptr_array_add (parts, (gpointer) whole);

  OclView view = values[whole->id].view;
  if (!values[whole->id].placed) {
    view = whole == tensor ? ocl_planner_place_alone (planner, whole, layout)
                           : place_concat (planner, whole);
  }

  for (guint i = parts->len; i-- > 0;) {
    const OclTensor *part = parts->pdata[i];
    guint axis = demands[part->id].home->operation.concat.axis;
    view = ocl_planner_set_view (planner, part,
        ocl_view_slice (&view, axis, demands[part->id].home_start, 1, part->shape.dims[axis]));
  }
  return view;
}

OclView
ocl_planner_place_usual (OclPlanner *planner, const OclTensor *tensor)
{
  return ocl_planner_place (planner, tensor, ocl_view_usual (&tensor->shape));
}

OclView
ocl_planner_place_map (OclPlanner *planner, const OclTensor *tensor)
{
  OclView view = ocl_planner_place_usual (planner, tensor);

  if (ocl_view_is_map (&view))
    return view;
  return ocl_planner_place_alone (planner, tensor, ocl_view_usual (&tensor->shape));
}

OclView
ocl_planner_as_map (OclPlanner *planner, OclView view)
{
  if (ocl_view_is_map (&view))
    return view;
  return ocl_planner_add_copy (
      planner, view, ocl_planner_add_block (planner, ocl_view_usual (&view.shape), planner->half));
}

OclView
ocl_planner_as_shape (OclPlanner *planner, OclView view, const OclShape *shape)
{
  OclView result, target;

  if (ocl_view_reshape (&view, shape, &result))
    return result;

  /* Copy into the layout that the next layer is likely to want, if the old shape can address it. */
  result = ocl_planner_add_block (planner, ocl_view_usual (shape), view.is_half);
  if (!ocl_view_reshape (&result, &view.shape, &target)) {
    memcpy (result.strides, ocl_view_row_major (shape).strides, sizeof result.strides);
    ocl_view_reshape (&result, &view.shape, &target);
  }
  ocl_planner_add_copy (planner, view, target);
  return result;
}
