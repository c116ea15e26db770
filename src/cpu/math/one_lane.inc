/* What every one-lane type has. scalar.h includes this once for each type T. */
#define V(name) TNI_JOIN(T, name)

typedef bool V(mask);

/* A b8 is made 0 or 1 on the way in, whatever the byte held. */
static inline T V(splat)(T value) {
  return _Generic(value, b8 : value != 0, default : value);
}

static inline T V(load)(const T *from) {
  return V(splat)(*from);
}

static inline void V(store)(T *to, T a) {
  *to = a;
}

static inline bool V(load_mask)(const uint8_t *from) {
  return *from != 0;
}

static inline void V(store_mask)(uint8_t *to, bool mask) {
  *to = mask;
}

static inline bool V(mask_splat)(bool on) {
  return on;
}

static inline bool V(mask_and)(bool a, bool b) {
  return a & b;
}

static inline bool V(mask_or)(bool a, bool b) {
  return a | b;
}

static inline bool V(mask_xor)(bool a, bool b) {
  return a ^ b;
}

static inline bool V(mask_not)(bool a) {
  return !a;
}

static inline T V(select)(bool mask, T if_true, T if_false) {
  return mask ? if_true : if_false;
}

static inline bool V(eq)(T a, T b) {
  return a == b;
}

static inline bool V(ne)(T a, T b) {
  return a != b;
}

#undef V
#undef T
