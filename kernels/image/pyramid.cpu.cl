/* pyramid.cl with a row per work-item. */
#define WHOLE_ROWS
#include "kernels/image/pyramid.cl"
