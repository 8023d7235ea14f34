/* One step of the solver. A work-item has a span of one row. */
#include "kernels/flow/level.h"
#include "kernels/image/lanes.h"

kernel void
flow_relax (global const float *system, global const float *older, global const float *field, global float *next,
    OclPlane pixels, float momentum)
{
  int item = get_global_id (0), y = get_global_id (1);
  int pitch = pixels.pitch;

  if (y >= pixels.height)
    return;

  int row = plane_row (pixels, OCL_FIELD_CHANNELS, y);
  FOR_SPAN (x, item, pixels.width, LANES) {
    global const float *at = system + plane_row (pixels, OCL_SYSTEM_CHANNELS, y) + x;
    global const float *here = field + row + x;
    global const float *above = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y - 1) + x;
    global const float *below = field + plane_nearest_row (pixels, OCL_FIELD_CHANNELS, y + 1) + x;
    floats left = count_from (x) > 0 ? load_floats (at + OCL_SYSTEM_LINK_RIGHT * pitch - 1) : 0.0f;
    floats right = load_floats (at + OCL_SYSTEM_LINK_RIGHT * pitch);
    floats up = y > 0 ? load_floats (at + (OCL_SYSTEM_LINK_DOWN - OCL_SYSTEM_CHANNELS) * pitch) : 0.0f;
    floats down = load_floats (at + OCL_SYSTEM_LINK_DOWN * pitch);
    floats su = load_floats (at + OCL_SYSTEM_T_U * pitch) + (left * load_floats (here - 1) + right * load_floats (here + 1)) + (up * load_floats (above) + down * load_floats (below));
    floats sv = load_floats (at + OCL_SYSTEM_T_V * pitch) + (left * load_floats (here + pitch - 1) + right * load_floats (here + pitch + 1)) + (up * load_floats (above + pitch) + down * load_floats (below + pitch));
    floats uv = load_floats (at + OCL_SYSTEM_M_UV * pitch);

    store_floats (next + row + x, blend (load_floats (older + row + x), load_floats (at + OCL_SYSTEM_M_UU * pitch) * su + uv * sv, momentum));
    store_floats (next + row + pitch + x, blend (load_floats (older + row + pitch + x), load_floats (at + OCL_SYSTEM_M_VV * pitch) * sv + uv * su, momentum));
  }
  FILL_APRON (next + row, item, pixels.width);
  FILL_APRON (next + row + pitch, item, pixels.width);
}
