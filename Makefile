# The front door. CMake does the building, and scripts/ the rest.
#
#   make run [DATA=folder]     train the example
#   make run-mpi [RANKS=2]     the same on several processes; it takes DATA too
#   make gpt2 [PROMPT=…]       download GPT-2 and continue a text; also MODEL=owner/name, ARGS=…
#   make gpt2-finetune         train it on the docs, or on TEXT=file; also MODEL and ARGS
#   make resnet [IMAGE=…]      classify a photograph; MODEL names another ResNet of timm's
#   make test                  every test that needs no other framework
#   make conformance [ARGS=…]  compare with PyTorch; ARGS="gelu --reference", or --help
#   make bench [ROWS=…]        time beside PyTorch; ROWS="exp matmul"
#   make accuracy              write docs/accuracy.md; ARGS="erf* lgamma" only prints those rows
#   make lint [CHECKS=…]       formatters, linters and type checkers
#   make check-all [CHECKS=…]  other compilers, processors and packages
#   make                       the library, the example and build/tenon
#
# Each first installs the Debian packages that it lacks. BUILD names another build folder, and
# CMAKE_OPTIONS is passed on to CMake.

BUILD ?= build
export BUILD CMAKE_OPTIONS

.PHONY: all run run-mpi resnet test conformance bench accuracy lint check-all clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh library
	@scripts/build.sh "$(BUILD)"

run:
	@scripts/install-packages.sh library $(if $(DATA),,dataset)
	@scripts/build.sh "$(BUILD)" fashion_mnist
	@"$(BUILD)/examples/fashion_mnist" $(if $(DATA),"$(DATA)")

run-mpi:
	@scripts/install-packages.sh library mpi $(if $(DATA),,dataset)
	@scripts/build.sh "$(BUILD)" -DTENON_MPI=ON fashion_mnist_mpi
	@scripts/mpirun-local.sh $(or $(RANKS),2) "$(BUILD)/examples/fashion_mnist_mpi" $(if $(DATA),"$(DATA)")

.PHONY: gpt2 gpt2-finetune
gpt2 gpt2-finetune:
	@set -f; scripts/gpt2.sh $(if $(filter gpt2,$@),generate,finetune) $(ARGS)

test:
	@scripts/test.sh

conformance:
	@set -f; scripts/beside-torch.sh tests.conformance $(ARGS)

bench:
	@scripts/install-packages.sh dataset
	@scripts/beside-torch.sh bench --build "$(BUILD)" $(ROWS)

accuracy:
	@set -f; scripts/beside-torch.sh tools.accuracy $(ARGS)

lint:
	@scripts/lint.sh $(CHECKS)

check-all:
	@scripts/check-all.sh $(CHECKS)

clean:
	rm -rf "$(BUILD)"
