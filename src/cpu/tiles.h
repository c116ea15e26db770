/* Cutting a walk into tiles, where some arrays lie across its rows. A row would take one element
 * from each line of such an array; a tile uses its lines whole, while they are in the first cache.
 */
#ifndef TENON_CPU_TILES_H
#define TENON_CPU_TILES_H

#include "cpu/walk.h"

enum { TNI_TILE_BYTES = 16 << 10 }; /* of all the crossing arrays together */

typedef struct tni_tiling {
  tni_walk plane, stack; /* the two axes that are cut, and the others */
  uint32_t crossing;     /* the arrays whose elements are closer down the columns */
  int64_t columns, rows; /* of a whole tile */
  int64_t across, down;  /* how many tiles a plane has */
  int64_t count;
} tni_tiling;

/* Returns whether tiles would help a sorted walk, whose first `outputs` arrays are written. A tile
 * reads `depth` bytes of each column where it can. */
bool tni_plan_tiles(tni_tiling *tiling, const tni_walk *walk, int32_t outputs, int64_t depth);

/* Sets `tile` to the walk over one tile, which has two axes. */
void tni_find_tile(const tni_tiling *tiling, int64_t number, tni_walk *tile);

/* Copies the tile of a crossing array into rows without gaps, which start `step` bytes apart, and
 * points the array at those. */
void tni_turn_tile(tni_walk *tile, int32_t array, char *to, int64_t step);

#endif
