/* The sweep of a scan. Define SWEEP, its name; ELEMENT, the type in memory; ONE and COMBINE_ONE. */
void SWEEP(char *output, const char *input, int64_t count) {
  ELEMENT *totals = (ELEMENT *)output;
  const ELEMENT *elements = (const ELEMENT *)input;
  ONE total = totals[-1];
  for (int64_t i = 0; i < count; i++)
    totals[i] = total = COMBINE_ONE(total, elements[i]);
}

#undef SWEEP
#undef ELEMENT
#undef ONE
#undef COMBINE_ONE
