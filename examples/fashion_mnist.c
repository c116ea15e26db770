/* Trains a 784-256-10 GELU network on Fashion-MNIST.
 *
 *     fashion_mnist [--device cpu|webgpu|cuda] [--checkpoint FILE] [FOLDER]
 *
 * FOLDER holds the four IDX files, gzipped or not. By default, they are Debian's. FILE is saved
 * after each epoch, and a later run goes on from it as if it had never stopped.
 *
 * Built as fashion_mnist_mpi, it runs under mpirun. The lines marked MPI are all that this takes.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tenon/tenon.h>

#include "idx.h"
#include "progress.h"
#include "ranks.h" /* MPI */

enum { SIDE = 28, PIXELS = SIDE * SIDE, HIDDEN = 256, CLASSES = 10, BATCH = 128, EPOCHS = 6 };
static const char DEBIAN_FOLDER[] = "/usr/share/datasets/fashion-mnist";
static const char *device = "cpu";
static tn_group *group; /* MPI */

typedef struct dataset {
  tn_tensor *images; /* float32 [count, PIXELS], from 0 to 1 */
  tn_tensor *labels; /* int64 [count] */
  int64_t count;
} dataset;

typedef struct layer {
  tn_tensor *weight;
  tn_tensor *bias;
} layer;

typedef struct network {
  tn_parameters *parameters;
  tn_optimizer *optimizer;
  tn_replica *replica; /* MPI */
  layer hidden;
  layer output;
} network;

static layer new_layer(tn_parameters *all, const char *weight, const char *bias, int64_t inputs,
                       int64_t outputs) {
  double b = 1 / sqrt((double)inputs);
  layer l;
  l.weight = tn_parameters_create(all, weight, TN_INTS(outputs, inputs), "uniform", .a = -b, .b = b,
                                  .device = device);
  l.bias = tn_parameters_create(all, bias, TN_INTS(outputs), "uniform", .a = -b, .b = b,
                                .device = device);
  return l;
}

static tn_tensor *predict(const network *net, tn_tensor *images) {
  tn_tensor *hidden = tn_gelu(tn_linear(images, net->hidden.weight, net->hidden.bias));
  return tn_linear(hidden, net->output.weight, net->output.bias);
}

/* Learns from the given rows of `data`, and returns their loss. */
static double train_step(network *net, const dataset *data, tn_tensor *rows) {
  tn_scope *scope = tn_scope_open();
  rows = tn_slice(rows, .start = tn_group_rank(group), .step = tn_group_size(group)); /* MPI */
  tn_tensor *logits = predict(net, tn_index_select(data->images, 0, rows));
  tn_tensor *loss = tn_cross_entropy(logits, tn_index_select(data->labels, 0, rows));
  loss = tn_replica_backward(net->replica, loss, tn_tensor_numel(rows)); /* MPI, for tn_backward */
  tn_optimizer_step(net->optimizer, NULL);
  tn_parameters_zero_grad(net->parameters);
  double value = tn_item(loss);
  tn_scope_close(scope);
  return value;
}

/* One pass over `data` in random order. The learning rate falls to zero over all the epochs. */
static void train_epoch(network *net, const dataset *data, int epoch) {
  tn_scope *scope = tn_scope_open();
  progress bar = progress_start(epoch + 1, EPOCHS);
  tn_tensor *order = tn_to_device(tn_randperm(data->count), device);
  double total_loss = 0;
  for (int64_t start = 0; start < data->count && !tn_scope_error(scope); start += BATCH) {
    int64_t size = data->count - start < BATCH ? data->count - start : BATCH;
    double done = (double)start / (double)data->count;
    tn_optimizer_set_lr_factor(net->optimizer, 1 - (epoch + done) / EPOCHS, NULL);
    total_loss += (double)size * train_step(net, data, tn_narrow(order, 0, start, size));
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
  data->images = tn_div(tn_reshape(tn_to_device(images, device), TN_INTS(-1, PIXELS)), 255);
  data->labels = tn_to_device(labels, device, TN_INT64);
  return true;
}

static bool train_and_test(const tn_scope *scope, const char *folder, const char *checkpoint) {
  dataset train;
  dataset test;
  if (!load(&train, folder, "train") || !load(&test, folder, "t10k")) return false;

  tn_manual_seed(0);
  network net = {.parameters = tn_parameters_new(NULL)};
  net.hidden = new_layer(net.parameters, "hidden.weight", "hidden.bias", PIXELS, HIDDEN);
  net.output = new_layer(net.parameters, "output.weight", "output.bias", HIDDEN, CLASSES);
  net.optimizer = tn_optimizer_new(net.parameters, "adamw", .lr = 2e-3);
  int64_t epoch = 0;
  if (checkpoint)
    epoch = tn_checkpoint_load(net.parameters, checkpoint, net.optimizer, .missing_ok = true);
  net.replica = tn_replica_new(group, net.parameters, NULL, NULL); /* MPI */
  if (tn_group_rank(group) > 0) checkpoint = NULL;                 /* MPI: one rank saves */
  while (epoch < EPOCHS && !tn_scope_error(scope)) {
    train_epoch(&net, &train, (int)epoch++);
    if (checkpoint) tn_checkpoint_save(net.parameters, checkpoint, net.optimizer, .step = epoch);
  }

  double score = accuracy(&net, &test);
  tn_replica_free(net.replica); /* MPI */
  tn_optimizer_free(net.optimizer);
  tn_parameters_free(net.parameters);
  if (!tn_scope_error(scope)) printf("test accuracy %.3f\n", score);
  return !tn_scope_error(scope);
}

int main(int argc, char **argv) {
  const char *folder = NULL;
  const char *checkpoint = NULL;
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--checkpoint") == 0 && i + 1 < argc) {
      checkpoint = argv[++i];
    } else if (strcmp(argv[i], "--device") == 0 && i + 1 < argc) {
      device = argv[++i];
    } else if (argv[i][0] != '-' && !folder) {
      folder = argv[i];
    } else {
      fprintf(stderr, "usage: %s [--device NAME] [--checkpoint FILE] [FOLDER with Fashion-MNIST]\n",
              argv[0]);
      return EXIT_FAILURE;
    }
  }
  tn_scope *scope = tn_scope_open();
  group = tn_group_join(NULL);                                            /* MPI */
  if (tn_group_rank(group) > 0) (void)!freopen("/dev/null", "w", stdout); /* MPI */
  bool trained = train_and_test(scope, folder ? folder : DEBIAN_FOLDER, checkpoint);
  trained &= tn_group_leave(group, NULL) == TN_OK; /* MPI */
  if (tn_scope_error(scope)) fprintf(stderr, "%s\n", tn_error_message(tn_scope_error(scope)));
  tn_scope_close(scope);
  return trained ? EXIT_SUCCESS : EXIT_FAILURE;
}
