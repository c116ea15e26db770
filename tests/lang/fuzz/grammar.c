#include "lang/fuzz/grammar.h"

#include <string.h>

#include "base/memory.h"
#include "lang/op.h"

/* "$T" stands for any of the choices of rule T, which end in '~'. Those in `leaves` go no deeper.
 */
static const struct {
  char name;
  const char *leaves, *branches;
} rules[] = {
    {'T', "x~x~y~y~o~u~v~m~xs[0]~p~",
     "($T $+ $T)~($T $+ $N)~($N $+ $T)~(-$T)~(!$T)~($T $< $T)~($B ? $T : $T)~($T ? $T : $N)~"
     "($T ?? $T)~$S[$I]~$1($T)~$2($T, $T)~$2($T, $N)~sum($T, $L)~mean($T, $I, keepdim=$B)~"
     "reshape($T, $L)~expand($T, $L)~cat($S, $I)~stack($S)~to($T, $D)~max($T, $I).values~"
     "transpose($T, $I, $I)~narrow($T, $I, $I, $I)~full($L, $N)~zeros($L, dtype=$D)~($T @ $T)~"
     "cumsum($T, $I)~softmax($T, $I)~clamp($T, $N, $N)~where($T, $T, $T)~detach($T)~($T ** $N)~"
     "add_($T, $T)~unsqueeze_($T, $I)~permute($T, $L)~index_select($T, $I, $T)~inner_op($T, $A)~"
     "($T && $B)~($B || $T)~"},
    {'P', "x~x~x~y~y~u~o~v~m~s~f~n~p~1~2~0.5~0~1j~pi~",
     "($P $+ $P)~($P $+ $P)~($P * $P)~(-$P)~($P $< $P)~($P > $P ? $P : $P)~$1($P)~$1($P)~"
     "$2($P, $P)~($P ** $P)~($B ? $P : $P)~clamp($P, $P, $P)~(!$P)~($P && $P)~@exp($P)~"
     "@quotient($P, $P)~epsilon($P)~(is_complex($P) ? $P : $P)~inner_op($P, $P)~float($P)~"
     "gelu($P, approximate=$E)~leaky_relu($P, $P)~($P ?? $P)~where($P < 0, $P, $P)~"},
    {'N', "s~f~n~u~v~0~1~2~0.5~-1.5~2j~inf~nan~true~",
     "$I~$I~($N $+ $N)~(-$N)~item($T)~float($N)~cast($N, $D)~$F[$I]~$1($N)~$2($N, $N)~epsilon($D)~"
     "lowest($D)~highest($T)~($B ? $N : $N)~($N ?? $N)~"},
    {'I', "n~k~v~0~0~1~1~2~-1~3~9223372036854775807~-9223372036854775807~x.ndim~",
     "($I $+ $I)~($I // $I)~(-$I)~$L[$I]~len($L)~len($S)~product($L)~total($L)~axis($I, $I)~"
     "int($N)~$T.numel~$T.offset~$T.storage_size~itemsize($D)~($I ?? $I)~($B ? $I : $I)~"},
    {'B', "b~c~v~true~false~recording()~",
     "($N $< $N)~($A == $A)~($A != none)~($B && $B)~($B || $B)~(!$B)~($A is Tensor)~($A is int)~"
     "($I in $L)~is_floating($T)~can_cast($D, $D)~fits($N, $D)~tracked($T)~given($T)~"
     "may_repeat($L, $L)~must_copy($T, $L)~$T.contiguous~($E == \"none\")~(u > 0)~"},
    {'L', "ns~v~[]~[0]~[2, 3]~[-1]~x.shape~x.strides~x.names~[\"row\", none]~",
     "[$I]~[$I, $I]~($L + $L)~($L * $I)~$L[$I:]~$L[:$I]~$L[$A:$A]~range($I)~range($I, $I)~"
     "starts($L)~axes($L, $I)~broadcast_sizes($L, $L)~dense_strides($T)~$T.shape~"
     "[i $+ $I for i in $L]~[i for i in $L if $B]~"},
    {'F', "fs~v~[0.5, 2]~", "[$N, $N]~($F + $L)~[i * $N for i in $F]~"},
    {'S', "xs~xs~v~[]~[x, y]~",
     "[$T]~[$T, $T]~[$T, $A]~($S + $S)~($S * $I)~$S[$I:$I]~[t $+ $T for t in $S]~"
     "[$T for i in $L if $B]~unbind($T, $I)~max($T, $I)~split($T, $L)~"},
    {'D', "d~v~float32~float64~int64~bool~complex64~float16~uint8~x.dtype~",
     "result_type($S)~result_type($T, $N)~promote_types($D, $T)~real_dtype($N)~$T.dtype~"},
    {'E', "e~v~\"none\"~\"tanh\"~x.device~", ""},
    {'A', "none~v~o~k~", "$T~$N~$I~$B~$L~$F~$S~$D~$E~($B ? $A : $A)~"},
    {'+', "+~+~-~*~*~/~//~%~", ""},
    {'<', "<~<=~>~>=~==~!=~", ""},
    {'1', "exp~tanh~abs~sigmoid~sqrt~real~imag~conj~floor~relu~sign~isnan~erf~angle~", ""},
    {'2', "maximum~pow~atan2~mul~div~lt~fmod~bitwise_and~hypot~complex~", ""},
    {'Y',
     "all -> promote~floating -> promote~inexact -> same~numeric -> float~all -> bool~"
     "all -> widen~inexact -> real~integer -> promote~bool -> promote~",
     ""},
    {'G', "grad~grad~result~none~0~", "(grad * $P)~(result $+ $P)~"},
    {'H', "grad~grad~result~none~0~v~", "(grad * $T)~$A~[grad for t in $S]~grad[$I]~fuzzed($T)~"},
    {'C', "a + b~a + b~a * b~maximum(a, b)~a || b~a~a + b + a * b~", "a $+ $P~"},
    {'Q', "~~~~",
     "check $B, \"{v} and {x.shape}\"~let p = $T~let p = $A~let (p, q) = $S~"
     "let p = $N~do $T~do mul_(z, $N)~names $L~names $T~match $T, $A~"},
    {'R',
     "Tensor~Tensor~Tensor~Tensor~Tensor~Tensor[]~Tensor | Tensor[]~Scalar~int[]~z~"
     "(first: Tensor, second: Tensor)~(first: Tensor, second: Tensor?)~",
     ""},
    /* A body, and after a '#' the parameters that it takes without naming them. */
    {'W', "",
     "Tensor = $T~Tensor = $T~Tensor = $P~Tensor[] = $S~Scalar = $N~int[] = $L~$R = $A~"
     "(first: Tensor, second: Tensor) = ($T, $T)~(first: Tensor, second: Tensor) = $S~"
     "Tensor { $Q\n$Q\nforward $T }~Tensor { let p = $P\nforward sum($P * p) }~"
     "Tensor { $Q\ncase $B { forward $T }\nelse { forward $T } }~"
     "Tensor { kind composite $Q\nforward $T\nbackward x: $H } # x~"
     "$R { kind composite forward $A\nbackward x: $H\nbackward xs: $H } # x xs~"
     "Tensor[] { forward $S\nbackward v: $H } # v~"
     "Tensor { kind pointwise dtypes $Y\nforward $P }~"
     "Tensor { kind pointwise dtypes $Y\n$Q\nlet p = $P\nforward $P } # inplace~"
     "$R { kind pointwise dtypes $Y\nforward $P\nbackward x: $G } # x~"
     "(first: Tensor, second: Tensor) { kind pointwise dtypes $Y\nforward ($P, $P) }~"
     "Tensor { dtypes $Y\ncase $B { forward $P }\ncase $B { kind composite forward $T } }~"
     "$R { kind reduction dtypes $Y\ninit $N\ncombine $C\nbackward none } # x dim keepdim~"
     "Tensor { kind reduction dtypes $Y\ninit 0\ncombine $C } # v dim dtype~"
     "Tensor { kind reduction dtypes $Y\n$Q\nmap $P\ninit $N\ncombine $C\nfinish total / $P } # "
     "dim~"
     "Tensor { kind scan dtypes $Y\nmap $P\ninit $N\ncombine $C } # dim dtype~"
     "$R { kind scan dtypes $Y\ninit 0\ncombine $C\nbackward x: $H } # x dim~"},
    {'X', "Dim~Dim~Dim[]~Dim[]?~Dim?~Dim | str~", ""},
};

static const char *const params[] = {
    "z: mut Tensor",
    "x: Tensor",
    "y: Tensor",
    "o: Tensor?",
    "u: Tensor | Scalar",
    "m: Mask",
    "xs: Tensor[]",
    "v: Tensor | Tensor[] | Scalar | int[] | float[] | str | DType?",
    "s: Scalar",
    "f: float",
    "n: int",
    "k: int?",
    "b: bool",
    "c: bool?",
    "ns: int[]",
    "fs: float[]",
    "d: DType",
    "e: enum(\"none\", \"tanh\")",
    "dim: $X",
    "keepdim: bool",
    "dtype: DType?",
    "inplace: bool"};

uint32_t draw(uint64_t *seed, uint32_t count) {
  *seed = *seed * 6364136223846793005u + 1442695040888963407u;
  return (uint32_t)((*seed ^ *seed >> 29) * 0xbf58476d1ce4e5b9u >> 32) % count;
}

static const char *choose(uint64_t *seed, const char *choices) {
  uint32_t count = 1;
  for (const char *c = choices; c[1]; c++)
    count += *c == '~';
  for (uint32_t skipped = draw(seed, count); skipped > 0; skipped--)
    choices = strchr(choices, '~') + 1;
  return choices;
}

static bool any_operator;

static void expand(uint64_t *seed, const char *pattern, int depth, tni_text *text);

static void write_call(uint64_t *seed, int depth, tni_text *text) {
  static const char *const by_tag[] = {"none", "$T", "$B",   "$I", "$N", "$N",
                                       "$E",   "$D", "none", "$L", "$F", "$S"};
  const tn_op *op = tn_op_at((int32_t)draw(seed, (uint32_t)tn_op_count()));
  const tni_entry *entry = op->overloads[draw(seed, (uint32_t)op->overload_count)].entry;
  tni_text_add(text, "%s(", op->name);
  for (const tni_param *param = entry->params; param < entry->params + entry->param_count;
       param++) {
    if (param->flags & TNI_HAS_DEFAULT && draw(seed, 3)) continue;
    uint32_t tag = draw(seed, TNI_COUNT_OF(by_tag));
    while (!(param->types >> tag & 1))
      tag = (tag + 1) % TNI_COUNT_OF(by_tag);
    tni_text_add(text, "%s=", param->name);
    expand(seed, by_tag[tag], depth - 2, text);
    tni_text_add(text, ", ");
  }
  tni_text_add(text, entry->result_count > 1 ? ")[0]" : ")");
}

static void expand(uint64_t *seed, const char *pattern, int depth, tni_text *text) {
  for (; *pattern && *pattern != '~'; pattern++) {
    if (*pattern != '$') {
      tni_text_add(text, "%c", *pattern);
      continue;
    }
    char name = *++pattern;
    if (name == 'T' && any_operator && depth > 1 && draw(seed, 2)) {
      write_call(seed, depth, text);
      continue;
    }
    if (strchr("TNIBLS", name) && draw(seed, 30) == 0) name = 'A';
    size_t rule = 0;
    while (rules[rule].name != name)
      rule++;
    bool stops = *rules[rule].leaves && (!*rules[rule].branches || (int)draw(seed, 4) >= depth);
    expand(seed, choose(seed, stops ? rules[rule].leaves : rules[rule].branches), depth - 1, text);
  }
}

static bool mentions(const char *text, const char *word, size_t length) {
  for (size_t found; *text; text += found ? found : 1) {
    found = strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_");
    if (found == length && strncmp(text, word, length) == 0 && text[-1] != '.' &&
        text[found] != '=')
      return true;
  }
  return false;
}

void write_entries(uint64_t *seed, bool calls_anything, tni_text *text) {
  static const char *const inner[] = {
      "(x: Tensor, v: Tensor | Scalar) -> Tensor = x * v",
      "(x: Tensor, v: Tensor | Scalar | int[]?) -> Tensor = v == none ? x : x + v",
      "(x: Tensor, v: Tensor) -> Tensor { dtypes floating -> promote forward x < v ? x : v * v }"};
  any_operator = calls_anything;
  char buffer[4096];
  tni_text body = tni_text_in(buffer, sizeof buffer);
  expand(seed, " $W", 4, &body);
  bool needs_let = mentions(buffer + 1, "p", 1) && !strstr(buffer, "let p");
  for (char *c = buffer + 1; needs_let && *c; c++)
    if (*c == 'p' && !strchr("abcdefghijklmnopqrstuvwxyz", c[-1]) &&
        !strchr("abcdefghijklmnopqrstuvwxyz", c[1]))
      *c = 'x';
  if (strstr(buffer, "inner_op"))
    tni_text_add(text, "private op inner_op%s\n", inner[draw(seed, TNI_COUNT_OF(inner))]);
  tni_text_add(text, "## Made at random.\nop fuzzed(");
  bool folds = strstr(buffer, "combine") != NULL;
  for (size_t i = 0, count = 0; i < TNI_COUNT_OF(params); i++) {
    if (!mentions(buffer + 1, params[i], strcspn(params[i], ":")) || (folds && params[i][0] == 'b'))
      continue;
    tni_text_add(text, "%s", count++ ? ", " : "");
    expand(seed, params[i], 0, text);
  }
  tni_text_add(text, ") ->%s\n", buffer);
}

void mutate(uint64_t *seed, tni_text *text) {
  static const char pieces[] =
      "(~)~[~]~{~}~,~:~?~=~*~**~@~.~;~\"~'~#~##~\n~\r~\t~\xef\xbb\xbf~\xc2\xa0~\xe2\x80\x9c~\xc3~"
      "\x1b~$~${~ op ~ let ~ for ~ in ~ is ~ use t(x) ~template t(a) { $a }~ alias ~ private ~ mut "
      "~"
      " example fuzzed([1.0], [2]) -> [1.0] ~ inplace ~ returns views ~ out exact ~ hint x ~"
      " receiver y ~ offer method ~ backward none ~ strides none ~ dtypes real ~[a]~1e999~ = none~";
  for (uint32_t edits = 1 + draw(seed, 3); edits > 0; edits--) {
    uint32_t length = (uint32_t)text->length;
    uint32_t at = draw(seed, length + 1);
    while (at < length && text->data[at] != ' ' && text->data[at] != '\n' && draw(seed, 8))
      at++;
    uint32_t dropped = draw(seed, 2) ? draw(seed, 6) % (length - at + 1) : 0;
    char piece[64] = {(char)draw(seed, 256)};
    size_t added = 1;
    if (draw(seed, 8)) {
      const char *from = draw(seed, 4) ? choose(seed, pieces) : text->data + draw(seed, length + 1);
      added = strcspn(from, "~") % sizeof piece;
      memcpy(piece, from, added);
    }
    if (length + added >= text->capacity) return;
    memmove(text->data + at + added, text->data + at + dropped, length - at - dropped + 1);
    memcpy(text->data + at, piece, added);
    text->length += added - dropped;
  }
}
