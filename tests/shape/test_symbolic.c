/* Symbolic sizes and axis names go through the ordinary operators, on tensors without data. */
#include <string.h>

#include "support/fixture.h"
#include "tensor/scope.h"

static tni_size symbol(const char *text) {
  tni_size size;
  assert_int_equal(tn_size_parse(text, &size, NULL), TN_OK);
  return size;
}

/* From the axes of a spec: "batch,seq=128,64,rows=n,?". */
static tn_tensor *meta_of(tn_dtype dtype, const char *axes) {
  char text[256];
  tni_text spec = tni_text_in(text, sizeof text);
  tni_text_add(&spec, "%s[%s]", tn_dtype_name(dtype), axes);
  return tn_tensor_of_spec(text);
}

static tn_tensor *meta(const char *axes) {
  return meta_of(TN_FLOAT32, axes);
}

/* The spec of `tensor`, or the message of its error. */
static const char *outcome(const tn_tensor *tensor) {
  static tni_phrase phrase;
  tn_scope_clear_error(scope);
  if (tn_tensor_error(tensor)) return tn_error_message(tn_tensor_error(tensor));
  phrase = tni_describe(tensor);
  return phrase.text;
}

#define assert_spec(tensor, expected) assert_string_equal(outcome(tensor), expected)

static void assert_refused(const tn_tensor *tensor, const char *reason) {
  if (!strstr(outcome(tensor), reason)) fail_msg("'%s' lacks '%s'", outcome(tensor), reason);
  assert_non_null(tn_tensor_error(tensor));
}

static void add_broadcasts_symbols_and_names(void **state) {
  (void)state;
  assert_spec(tn_add(meta("batch,seq=128,64"), meta("d=64")), "f32[batch,seq=128,d=64]");
  assert_spec(tn_add(meta("batch,1"), meta_of(TN_FLOAT64, "time")), "f64[batch,time]");
  assert_spec(tn_add(meta("batch"), meta("8")), "f32[batch=8]");
  assert_spec(tn_add(meta("?,3"), meta("n,3")), "f32[n,3]");
  assert_spec(tn_gelu(tn_add(meta("batch,3"), 1)), "f32[batch,3]");
}

static void add_refuses_axes_of_equal_size_and_other_names(void **state) {
  (void)state;
  tn_tensor *sum = tn_add(meta("batch=8,time=8"), meta("time=8,batch=8"));
  assert_refused(sum, "f32[batch=8,time=8]");
  assert_refused(sum, "f32[time=8,batch=8]");
  assert_refused(sum, "axis batch is not axis time");
}

static void add_refuses_sizes_that_surely_differ(void **state) {
  (void)state;
  tn_tensor *x = meta("n");
  assert_refused(tn_add(x, tn_slice(x, .start = 1)), "n != n-1");
}

static void matmul_contracts_one_axis_and_keeps_the_rest(void **state) {
  (void)state;
  assert_spec(tn_matmul(meta("batch,seq=128,d=64"), meta("d=64,h=256")),
              "f32[batch,seq=128,h=256]");
  assert_spec(tn_matmul(meta("batch,1,q,d"), meta("heads=8,d,k")), "f32[batch,heads=8,q,k]");
  assert_spec(tn_matmul(meta("batch,d"), meta("d")), "f32[batch]");
  assert_refused(tn_matmul(meta("batch,d=64"), meta("h=64,d=64")), "axis d is not axis h");
  assert_refused(tn_matmul(meta("batch,64"), meta("32,10")), "64 != 32");
}

static void reshape_divides_symbols_and_keeps_unchanged_axes(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,seq=128,d=64");
  tn_tensor *rows = tn_reshape(x, TN_INTS(-1, 64));
  assert_spec(rows, "f32[128*batch,d=64]");
  tn_tensor *back = tn_reshape(rows, TN_INTS(-1, 128, 64));
  assert_spec(back, "f32[(batch),128,d=64]");
  assert_true(tn_tensor_size(back, 0) == symbol("batch"));
  assert_spec(tn_reshape(x, TN_INTS(symbol("batch"), -1, 8, 8)), "f32[batch,seq=128,8,8]");
  assert_spec(tn_flatten(x, .start_dim = 1), "f32[batch,8192]");
  assert_spec(tn_reshape(meta("n,3"), TN_INTS(-1, 2)), "f32[div(3*n,2),2]");
  assert_spec(tn_reshape(meta("?,4,d=8"), TN_INTS(-1, 8)), "f32[?,d=8]");
}

static void reshape_drops_the_name_of_an_axis_that_only_keeps_its_size(void **state) {
  (void)state;
  assert_spec(tn_reshape(meta("rows=2,columns=3"), TN_INTS(3, 2)), "f32[3,2]");
}

static void reshape_refuses_counts_that_surely_differ(void **state) {
  (void)state;
  assert_refused(tn_reshape(meta("n"), TN_INTS(tni_size_add(symbol("n"), 1))), "n != n+1");
}

static void reshape_views_or_copies_by_symbolic_strides(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,seq,d=64");
  tn_tensor *swapped = tn_transpose(x, 0, 1);
  assert_spec(swapped, "f32[seq,batch,d=64]");
  tn_tensor *heads = tn_reshape(swapped, TN_INTS(symbol("seq"), -1, 8, 8));
  assert_spec(heads, "f32[seq,batch,8,8]");
  assert_ptr_equal(heads->storage, x->storage);
  tn_tensor *merged = tn_reshape(swapped, TN_INTS(symbol("seq"), -1));
  assert_spec(merged, "f32[seq,64*batch]");
  assert_ptr_not_equal(merged->storage, x->storage);
}

static void cat_adds_sizes(void **state) {
  (void)state;
  tn_tensor *joined = tn_cat(TN_TENSORS(meta("seq=a,64"), meta("seq=b,d=64")));
  assert_true(tn_tensor_size(joined, 0) == tni_size_add(symbol("a"), symbol("b")));
  assert_spec(joined, "f32[seq=a+b,d=64]");
  tn_tensor *x = meta("batch,3");
  assert_spec(tn_cat(TN_TENSORS(x, x, meta("1,3"))), "f32[batch=2*batch+1,3]");
  assert_spec(tn_cat(TN_TENSORS(x, meta("0"), x), .dim = 1), "f32[batch,6]");
  assert_spec(tn_stack(TN_TENSORS(x, x), .dim = 1), "f32[batch,2,3]");
  assert_refused(tn_cat(TN_TENSORS(x, meta("time,3")), .dim = 1), "axis batch is not axis time");
  assert_refused(tn_cat(TN_TENSORS(x, meta("batch,4"))), "3 != 4");
}

static void chunk_undoes_cat(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,d");
  tn_tensors parts = tn_chunk(tn_cat(TN_TENSORS(x, x, x), .dim = 1), 3, .dim = 1);
  assert_spec(parts.data[0], "f32[batch,d]");
  assert_int_equal(parts.count, 3);
  assert_spec(parts.data[2], "f32[batch,d]");
}

static void reductions_remove_their_axes(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,seq=128,d=64");
  assert_spec(tn_sum(x, .dim = TN_INTS(1)), "f32[batch,d=64]");
  assert_spec(tn_mean(x, .dim = TN_INTS(0), .keepdim = true), "f32[batch=1,seq=128,d=64]");
  assert_spec(tn_sum(x), "f32[]");
  assert_spec(tn_logsumexp(x, TN_INTS(-1)), "f32[batch,seq=128]");
  assert_spec(tn_argmax(x, .dim = 1), "i64[batch,d=64]");
}

static void views_and_factories_take_symbolic_sizes(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,seq,d=64");
  assert_spec(tn_select(x, 1, -1), "f32[batch,d=64]");
  assert_spec(tn_slice(x, .dim = 1, .start = 1, .end = INT64_MAX), "f32[batch,seq=seq-1,d=64]");
  assert_spec(tn_narrow(meta("512,64"), 0, 0, symbol("seq")), "f32[(seq),64]");
  assert_spec(tn_expand(meta("d=64"), TN_INTS(symbol("batch"), -1)), "f32[(batch),d=64]");
  assert_spec(tn_index_select(meta("words=1000,d=64"), 0, meta_of(TN_INT64, "batch")),
              "f32[batch,d=64]");
  assert_spec(tn_zeros_like(x), "f32[batch,seq,d=64]");
  assert_spec(tn_arange_end(symbol("seq"), .device = "meta"), "i64[(seq)]");
  assert_refused(tn_select(x, 1, symbol("seq")), "index seq is out of range");
}

static void padding_and_rearranging_take_symbolic_sizes(void **state) {
  (void)state;
  tn_tensor *x = meta("b,c=8,h,w");
  assert_spec(tn_pad(x, TN_INTS(1, 2, -1, 0)), "f32[b,c=8,h=h-1,w=w+3]");
  assert_spec(tn_pad(x, TN_INTS(1, 2, 1, 1), "reflect"), "f32[b,c=8,h=h+2,w=w+3]");
  assert_spec(tn_pad(x, TN_INTS(1, 2, 1, 1), "circular"), "f32[b,c=8,h=h+2,w=w+3]");
  assert_spec(tn_roll(x, TN_INTS(3), .dims = TN_INTS(2)), "f32[b,c=8,h,w]");
  assert_spec(tn_roll(x, TN_INTS(-3)), "f32[b,c=8,h,w]");
  assert_spec(tn_repeat(x, TN_INTS(1, 2, 1, 3)), "f32[b,c=16,h,w=3*w]");
  assert_spec(tn_unfold(x, 3, 4, 1), "f32[b,c=8,h,w=w-3,4]");
  assert_spec(tn_unfold(x, 3, 4, 2), "f32[b,c=8,h,w=div(w,2)-1,4]");
  assert_spec(tn_tril(x), "f32[b,c=8,h,w]");
  assert_spec(tn_diagonal(meta("n,n"), 1), "f32[n=n-1]");
  assert_spec(tn_diagonal(meta("n,m"), 1), "f32[min(m,n+1)-1]");
  assert_spec(tn_diag_embed(meta("b,n")), "f32[b,n,n]");
  assert_spec(tn_pixel_shuffle(x, 2), "f32[b,c=2,h=2*h,w=2*w]");
  assert_spec(tn_pixel_unshuffle(tn_pixel_shuffle(x, 2), 2), "f32[b,c=8,h,w]");
  assert_spec(tn_pixel_unshuffle(x, 2), "f32[b,c=32,h=div(h,2),w=div(w,2)]");
  assert_spec(tn_channel_shuffle(x, 2), "f32[b,c=8,h,w]");
  assert_spec(tn_diff(x, 2), "f32[b,c=8,h,w=w-min(w,2)]");
  assert_spec(tn_gradient(x).data[2], "f32[b,c=8,h,w]");
  assert_spec(tn_trapezoid_dx(x), "f32[b,c=8,h]");
  assert_spec(tn_cumulative_trapezoid(x, meta("w")), "f32[b,c=8,h,w=w-1]");
  assert_spec(tn_tensor_split(x, 2).data[1], "f32[b=div(b,2),c=8,h,w]");
  assert_spec(tn_tensor_split_indices(x, TN_INTS(2, -1)).data[1],
              "f32[b=b-min(b,min(b,2)+1),c=8,h,w]");
  assert_spec(tn_block_diag(TN_TENSORS(meta("n,m"), meta("k"))), "f32[n+1,k+m]");
  assert_spec(tn_meshgrid(TN_TENSORS(meta("n"), meta("k"))).data[0], "f32[n,k]");
  assert_spec(tn_combinations(meta("n")), "f32[div(n*n-n,2),2]");
  assert_spec(tn_select_scatter(x, meta("b,h,w"), 1, 0), "f32[b,c=8,h,w]");
}

static void contractions_take_symbolic_sizes(void **state) {
  (void)state;
  tn_tensor *q = meta("b,q,h=4,d=8");
  assert_spec(tn_einsum("bqhd,bkhd->bhqk", TN_TENSORS(q, meta("b,k,h=4,d=8"))), "f32[b,h=4,q,k]");
  assert_spec(tn_einsum("bqhd,hdo->bqo", TN_TENSORS(q, meta("h=4,d=8,o"))), "f32[b,q,o]");
  assert_spec(tn_einsum("...d,...d", TN_TENSORS(q, q)), "f32[b,q,h=4]");
  assert_spec(tn_einsum("...d,e", TN_TENSORS(q, meta("e"))), "f32[b,q,h=4,d=8,e]");
  assert_refused(tn_einsum("...d,d", TN_TENSORS(q, meta("e=8"))), "axis d is not axis e");
  assert_spec(tn_tensordot(q, meta("h=4,d=8,o")), "f32[b,q,o]");
  assert_spec(tn_tensordot(meta("a,n"), meta("n,o"), 1), "f32[a,o]");
  assert_spec(tn_kron(meta("n,m"), meta("2,3")), "f32[2*n,3*m]");
  assert_spec(tn_bilinear(meta("b,i=3"), meta("b,j=4"), meta("o=5,i=3,j=4")), "f32[b,o=5]");
  assert_spec(tn_linalg_cross(meta("b,3"), meta("b,3")), "f32[b,3]");
  assert_spec(tn_addbmm(meta("m"), meta("b,n,k"), meta("b,k,m")), "f32[n,m]");
}

static void tensors_with_data_refuse_symbolic_sizes(void **state) {
  (void)state;
  assert_refused(tn_zeros(TN_INTS(symbol("batch"))), "f32[(batch)]");
  assert_refused(tn_expand(tn_zeros(TN_INTS(1)), TN_INTS(symbol("batch"))), "device: [batch]");
}

static void attention_is_inferred_from_end_to_end(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,seq,d=64");
  tn_tensor *projected = tn_matmul(x, meta("d=64,192"));
  tn_tensors parts =
      tn_chunk(tn_transpose(tn_unflatten(projected, 2, TN_INTS(8, -1)), 1, 2), 3, .dim = -1);
  assert_spec(parts.data[0], "f32[batch,8,seq,8]");
  tn_tensor *weights = tn_softmax(tn_matmul(parts.data[0], tn_mT(parts.data[1])), -1);
  assert_spec(weights, "f32[batch,8,seq,seq]");
  tn_tensor *mixed = tn_transpose(tn_matmul(weights, parts.data[2]), 1, 2);
  assert_spec(tn_add(tn_flatten(mixed, .start_dim = 2), x), "f32[batch,seq,d=64]");
}

static void normalisation_keeps_symbols_and_names(void **state) {
  (void)state;
  tn_tensor *image = meta("batch,channel=8,height,width"), *eight = meta("8");
  const char *same = "f32[batch,channel=8,height,width]";
  assert_spec(tn_layer_norm(meta("batch,seq,64"), TN_INTS(64), .weight = meta("d=64")),
              "f32[batch,seq,d=64]");
  assert_spec(tn_group_norm(image, 2, .bias = eight), same);
  assert_spec(tn_batch_norm(image, eight, eight, .training = true), same);
  assert_spec(tn_instance_norm(image, .running_mean = eight, .running_var = eight), same);
  assert_refused(tn_group_norm(image, 2, .bias = meta("row=8")), "axis channel is not axis row");
}

static void attention_keeps_symbols_and_names(void **state) {
  (void)state;
  tn_tensor *query = meta("batch,head=8,seq,d"), *key = meta("batch,2,past,d");
  assert_spec(tn_scaled_dot_product_attention(query, key, meta("batch,2,past,16"),
                                              .attn_mask = meta_of(TN_BOOL, "batch,1,seq,past"),
                                              .dropout_p = 0.5, .enable_gqa = true),
              "f32[batch,head=8,seq,16]");
  assert_spec(tn_scaled_dot_product_attention(query, query, query), "f32[batch,head=8,seq,d]");
  assert_refused(tn_scaled_dot_product_attention(query, key, query), "axis past is not axis seq");
}

static void convolutions_compute_with_symbols(void **state) {
  (void)state;
  tn_tensor *image = meta("batch,in=4,h,w=9"), *weight = meta("out=8,in=4,3,3");
  assert_spec(tn_conv2d(image, weight), "f32[batch,out=8,h=h-2,w=7]");
  assert_spec(tn_conv2d_padding(image, weight, .padding = "same"), "f32[batch,out=8,h,w=9]");
  assert_spec(
      tn_conv_transpose2d(image, meta("4,out=2,4,4"), .stride = TN_INTS(2), .padding = TN_INTS(1)),
      "f32[batch,out=2,h=2*h,w=18]");
  assert_spec(tn_nn_unfold(image, TN_INTS(1, 3)), "f32[batch,12,7*h]");
  assert_refused(tn_conv2d(image, meta("8,other=4,3,3")), "axis in is not axis other");
}

static void recurrent_networks_take_any_length(void **state) {
  (void)state;
  tn_gru_results made =
      tn_gru(meta("batch,time,5"), meta("1,batch,4"), TN_TENSORS(meta("12,5"), meta("12,4")), false,
             1, 0, false, false, true);
  assert_spec(made.output, "f32[batch,time,4]");
  assert_spec(made.h_n, "f32[1,batch,4]");
}

static void images_are_resized_by_expressions(void **state) {
  (void)state;
  tn_tensor *x = meta("batch,c=3,h,w");
  tn_tensor *doubled = tn_interpolate(x, .scale_factor = TN_FLOATS(2, 2), .mode = "bilinear");
  assert_spec(doubled, "f32[batch,c=3,h=2*h,w=2*w]");
  assert_spec(tn_max_pool2d(doubled, TN_INTS(2)), "f32[batch,c=3,h,w]");
  assert_spec(tn_avg_pool2d(x, TN_INTS(3), .stride = TN_INTS(1)), "f32[batch,c=3,h=h-2,w=w-2]");
  assert_spec(tn_adaptive_avg_pool2d(x, TN_INTS(7, TN_NO_INT)), "f32[batch,c=3,h=7,w]");
  assert_spec(tn_interpolate(x, .scale_factor = TN_FLOATS(1, 1.7)), "f32[batch,c=3,h,w=?]");
  assert_spec(tn_grid_sample(x, meta("batch,y,x=8,2")), "f32[batch,c=3,y,x=8]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCOPED(normalisation_keeps_symbols_and_names),
      SCOPED(attention_keeps_symbols_and_names),
      SCOPED(add_broadcasts_symbols_and_names),
      SCOPED(add_refuses_axes_of_equal_size_and_other_names),
      SCOPED(add_refuses_sizes_that_surely_differ),
      SCOPED(matmul_contracts_one_axis_and_keeps_the_rest),
      SCOPED(reshape_divides_symbols_and_keeps_unchanged_axes),
      SCOPED(reshape_drops_the_name_of_an_axis_that_only_keeps_its_size),
      SCOPED(reshape_refuses_counts_that_surely_differ),
      SCOPED(reshape_views_or_copies_by_symbolic_strides),
      SCOPED(cat_adds_sizes),
      SCOPED(chunk_undoes_cat),
      SCOPED(reductions_remove_their_axes),
      SCOPED(views_and_factories_take_symbolic_sizes),
      SCOPED(padding_and_rearranging_take_symbolic_sizes),
      SCOPED(contractions_take_symbolic_sizes),
      SCOPED(tensors_with_data_refuse_symbolic_sizes),
      SCOPED(attention_is_inferred_from_end_to_end),
      SCOPED(convolutions_compute_with_symbols),
      SCOPED(recurrent_networks_take_any_length),
      SCOPED(images_are_resized_by_expressions),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
