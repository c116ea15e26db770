/* Trains a 784-256-10 GELU network on Fashion-MNIST.
 *
 *     fashion_mnist [FOLDER]
 *
 * FOLDER holds the four IDX files, gzipped or not. By default, they are Debian's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenon/tenon.h>

#include "idx.h"
#include "progress.h"

enum { SIDE = 28, PIXELS = SIDE * SIDE, HIDDEN = 256, CLASSES = 10, BATCH = 128, EPOCHS = 6 };
static const double LEARNING_RATE = 2e-3;

typedef struct dataset {
  tn_tensor *images; /* float32 [count, PIXELS], from 0 to 1 */
  tn_tensor *labels; /* int64 [count] */
  int64_t count;
} dataset;

/* A tensor to learn, with AdamW's running averages of its gradient and squared gradient. */
typedef struct parameter {
  tn_tensor *value;
  tn_tensor *average;
  tn_tensor *square_average;
} parameter;

typedef struct layer {
  parameter weight;
  parameter bias;
} layer;

typedef struct network {
  layer hidden;
  layer output;
  int64_t steps;
} network;

static parameter new_parameter(tn_ints sizes, double bound) {
  tn_tensor *value = tn_uniform_(tn_zeros(sizes), .from = -bound, .to = bound);
  return (parameter){tn_requires_grad_(value, true), tn_zeros(sizes), tn_zeros(sizes)};
}

static layer new_layer(int64_t inputs, int64_t outputs) {
  double bound = 1 / sqrt((double)inputs);
  parameter weight = new_parameter(TN_INTS(outputs, inputs), bound);
  parameter bias = new_parameter(TN_INTS(outputs), bound);
  return (layer){weight, bias};
}

static tn_tensor *apply(const layer *l, tn_tensor *x) {
  return tn_linear(x, l->weight.value, .bias = l->bias.value);
}

static tn_tensor *predict(const network *net, tn_tensor *images) {
  return apply(&net->output, tn_gelu(apply(&net->hidden, images)));
}

static void descend(network *net, double rate) {
  parameter all[] = {net->hidden.weight, net->hidden.bias, net->output.weight, net->output.bias};
  net->steps++;
  tn_set_grad_enabled(false);
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) {
    parameter p = all[i];
    tn_tensor *grad = tn_tensor_grad(p.value);
    tn_adamw_step(p.value, grad, p.average, p.square_average, net->steps, .lr = rate);
    tn_tensor_set_grad(p.value, NULL, NULL);
  }
  tn_set_grad_enabled(true);
}

/* Learns from the given rows of `data`, and returns their loss. */
static double train_step(network *net, const dataset *data, tn_tensor *rows, double rate) {
  tn_scope *scope = tn_scope_open();
  tn_tensor *logits = predict(net, tn_index_select(data->images, 0, rows));
  tn_tensor *loss = tn_cross_entropy(logits, tn_index_select(data->labels, 0, rows));
  tn_backward(loss);
  descend(net, rate);
  double value = tn_item(loss);
  tn_scope_close(scope);
  return value;
}

/* One pass over `data` in random order. The learning rate falls to zero over all the epochs. */
static void train_epoch(network *net, const dataset *data, int epoch) {
  tn_scope *scope = tn_scope_open();
  progress bar = progress_start(epoch + 1, EPOCHS);
  tn_tensor *order = tn_randperm(data->count);
  double total_loss = 0;
  for (int64_t start = 0; start < data->count && !tn_scope_error(scope); start += BATCH) {
    int64_t size = data->count - start < BATCH ? data->count - start : BATCH;
    double done = (double)start / (double)data->count;
    double rate = LEARNING_RATE * (1 - (epoch + done) / EPOCHS);
    total_loss += (double)size * train_step(net, data, tn_narrow(order, 0, start, size), rate);
    progress_show(&bar, done);
  }
  progress_finish(&bar, total_loss / (double)data->count);
  tn_scope_close(scope);
}

static double accuracy(const network *net, const dataset *data) {
  tn_tensor *guesses = tn_argmax(predict(net, data->images), .dim = 1);
  return tn_item(tn_sum(tn_eq(guesses, data->labels))) / (double)data->count;
}

/* Reads the split "train" or "t10k". If it cannot, it says why and returns false. */
static bool load(dataset *data, const char *folder, const char *split) {
  tn_tensor *images = idx_read(folder, split, "images-idx3-ubyte", TN_INTS(SIDE, SIDE));
  if (!images) return false;
  tn_tensor *labels = idx_read(folder, split, "labels-idx1-ubyte", TN_EMPTY_INTS);
  if (!labels) return false;
  data->count = tn_tensor_size(images, 0);
  if (tn_tensor_size(labels, 0) != data->count) {
    fprintf(stderr, "%s: the %s files have %lld images but %lld labels\n", folder, split,
            (long long)data->count, (long long)tn_tensor_size(labels, 0));
    return false;
  }
  data->images = tn_div(tn_reshape(images, TN_INTS(-1, PIXELS)), 255);
  data->labels = tn_to(labels, TN_INT64);
  return true;
}

static bool train_and_test(const tn_scope *scope, const char *folder) {
  dataset train;
  dataset test;
  if (!load(&train, folder, "train") || !load(&test, folder, "t10k")) return false;

  tn_manual_seed(0);
  network net = {.steps = 0};
  net.hidden = new_layer(PIXELS, HIDDEN);
  net.output = new_layer(HIDDEN, CLASSES);
  for (int epoch = 0; epoch < EPOCHS && !tn_scope_error(scope); epoch++) {
    train_epoch(&net, &train, epoch);
  }

  double score = accuracy(&net, &test);
  if (tn_scope_error(scope)) {
    fprintf(stderr, "%s\n", tn_error_message(tn_scope_error(scope)));
    return false;
  }
  printf("test accuracy %.3f\n", score);
  return true;
}

int main(int argc, char **argv) {
  if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
    fprintf(stderr, "usage: %s [FOLDER with the Fashion-MNIST files]\n", argv[0]);
    return EXIT_FAILURE;
  }
  tn_scope *scope = tn_scope_open();
  bool trained = train_and_test(scope, argc == 2 ? argv[1] : "/usr/share/datasets/fashion-mnist");
  tn_scope_close(scope);
  return trained ? EXIT_SUCCESS : EXIT_FAILURE;
}
