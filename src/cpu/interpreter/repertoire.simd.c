/* The repertoires of the vector types. */
#include "cpu/math/scalar.h"
#include "cpu/math/vector.h"

#include "cpu/interpreter/handler.h"

#define REAL CHOSEN
#define ITEMS 1
#define SINGLE r64
#define IN_VECTORS
#define FIRST 0
#define WITH_COMPLEX DROP
#define PUT_REAL PUT

/* A mask is kept as the instruction set has it, in the room of a value. */
#define GET_MASK(input) (*(const V(mask) *)FROM(input, ELEMENT))
#define PUT_MASK(value) (*(V(mask) *)TO(ELEMENT) = (value))

#define T f32
#define SWEPT float
#include "cpu/interpreter/vector_repertoire.inc"

#define T f64
#define SWEPT double
#include "cpu/interpreter/vector_repertoire.inc"
