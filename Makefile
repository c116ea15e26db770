# The front door. CMake does the building, and scripts/ the rest.
#
#   make run [DATA=folder]     train the example; DEVICE=webgpu or cuda, here and for gpt2
#   make run-mpi [RANKS=2]     the same on several processes; it takes DATA too
#   make gpt2 [PROMPT=…]       download GPT-2 and continue a text; also MODEL=owner/name, ARGS=…
#   make gpt2-finetune         train it on the docs, or on TEXT=file; also MODEL and ARGS
#   make resnet [IMAGE=…]      classify a photograph; MODEL names another ResNet of timm's
#   make test                  every test that needs no other framework
#   make conformance [ARGS=…]  compare with the real frameworks; ARGS="gelu", "tf::seg*" or --help
#   make bench [ROWS=…]        time beside PyTorch, NumPy and ONNX Runtime; ROWS="exp matmul"
#   make sweep [ARGS=…]        time every operator beside PyTorch; ARGS="cum* @linalg", or --help
#   make growth, make crowding time at ten times the size; and with two processes on the same cores
#   make dialects              time each call of a dialect beside the core's that it maps to
#   make mxnet-models [ARGS=…] time five image classifiers beside MXNet; ARGS="resnet*", or --help
#   make accuracy              write docs/accuracy.md; ARGS="erf* lgamma" only prints those rows
#   make lint [CHECKS=…]       formatters, linters and type checkers
#   make check-all [CHECKS=…]  other compilers, processors and packages
#   make                       the library, the example and build/tenon
#
# Each first installs the Debian packages that it lacks. BUILD names another build folder, and
# CMAKE_OPTIONS is passed on to CMake.

BUILD ?= build
export BUILD CMAKE_OPTIONS

DEVICE_OPTION = $(if $(DEVICE),--device "$(DEVICE)")
ON_DEVICE = $(if $(filter webgpu,$(DEVICE)),TENON_WGPU_LIBRARY="$$(scripts/wgpu-library.sh)")

.PHONY: all run run-mpi gpt2 gpt2-finetune resnet test conformance bench sweep growth crowding
.PHONY: dialects mxnet-models accuracy lint check-all clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh library
	@scripts/build.sh "$(BUILD)"

run:
	@scripts/install-packages.sh library $(if $(DATA),,dataset)
	@scripts/build.sh "$(BUILD)" fashion_mnist
	@$(ON_DEVICE) "$(BUILD)/examples/fashion_mnist" $(DEVICE_OPTION) $(if $(DATA),"$(DATA)")

run-mpi:
	@scripts/install-packages.sh library mpi $(if $(DATA),,dataset)
	@scripts/build.sh "$(BUILD)" -DTENON_MPI=ON fashion_mnist_mpi
	@scripts/mpirun-local.sh $(or $(RANKS),2) "$(BUILD)/examples/fashion_mnist_mpi" $(if $(DATA),"$(DATA)")

# A dollar sign in the prompt is text, which make would otherwise expand.
ifeq ($(origin PROMPT),command line)
override export PROMPT := $(value PROMPT)
endif

gpt2 gpt2-finetune:
	@set -f; $(ON_DEVICE) scripts/gpt2.sh $(if $(filter gpt2,$@),generate,finetune) \
	  $(DEVICE_OPTION) $(ARGS)

# timm's folders do not name ImageNet's classes, so the names come from another model's config.json.
resnet:
	@scripts/install-packages.sh library $(if $(IMAGE),,photo)
	@scripts/build.sh "$(BUILD)" resnet
	@model=$$(scripts/model.sh "$(or $(MODEL),timm/resnet18.a1_in1k)") && \
	labels=$$(scripts/model.sh --no-weights microsoft/resnet-50) && \
	"$(BUILD)/examples/resnet" "$$model" --labels "$$labels/config.json" \
	  "$(or $(IMAGE),/usr/share/matplotlib/mpl-data/sample_data/grace_hopper.jpg)"

test:
	@scripts/test.sh

conformance:
	@set -f; scripts/conformance.sh $(ARGS)

bench:
	@scripts/install-packages.sh dataset
	@scripts/beside.sh torch bench --build "$(BUILD)" $(ROWS)

sweep:
	@set -f; scripts/beside.sh torch bench.sweep --build "$(BUILD)" $(ARGS)

growth crowding dialects:
	@scripts/beside.sh torch bench.$@

mxnet-models:
	@set -f; scripts/beside.sh mxnet bench.mxnet_models $(ARGS)

accuracy:
	@set -f; scripts/beside.sh torch tools.accuracy $(ARGS)

lint:
	@scripts/lint.sh $(CHECKS)

check-all:
	@scripts/check-all.sh $(CHECKS)

clean:
	rm -rf "$(BUILD)"
