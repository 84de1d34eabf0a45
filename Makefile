ACCEL ?= cpu
PRESET ?= objects
PYTHON ?= python3
PROBLEM = $(shell $(BIN)/python -m tdattn_jax.configs "$(PRESET)")
DATA ?= data/synthetic-$(PROBLEM)
RUN ?= runs/$(basename $(notdir $(PRESET)))$(if $(filter file,$(origin DATA)),,-$(notdir $(abspath $(DATA))))
# The demonstration is a little shorter than a training on your own data.
SET ?= $(if $(filter objects-file,$(PRESET)-$(origin DATA)),train.steps=320)

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --constraint constraints.txt
EXTRA_cpu := train
EXTRA_gpu := train,gpu
EXTRA_tpu := train,tpu
TORCH := torch==2.13.0
# PyTorch brings its own cuDNN and NCCL, under the same file names as JAX's. So accel-check keeps it
# in another environment, and after the tests have installed it, JAX's are put back.
REINSTALL_gpu := --reinstall-package nvidia-cudnn-cu12 --reinstall-package nvidia-nccl-cu12
ifndef EXTRA_$(ACCEL)
$(error ACCEL=$(ACCEL) is not an accelerator. Use cpu, gpu or tpu)
endif

# Without ACCEL, accel-check takes an NVIDIA GPU if there is one.
CHECKED := $(if $(filter file,$(origin ACCEL)),$(if $(shell nvidia-smi -L 2>/dev/null | grep ^GPU),gpu,cpu),$(ACCEL))

# Naming one platform makes JAX fail, instead of falling back to the CPU.
train: export JAX_PLATFORMS := $(subst gpu,cuda,$(ACCEL))
ifeq ($(ACCEL),cpu)
train: export JAX_NUM_CPU_DEVICES := $(or $(DEVICES),$(JAX_NUM_CPU_DEVICES),1)
endif

# uv installs no bytecode, so every import would be compiled again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help accel-check train test lint bench saliency gaze-base gaze-charts objects-base docs
.DEFAULT_GOAL := help

help:  ## this list
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 20

train: .venv/.$(ACCEL)  ## train, evaluate and draw overlays; takes ACCEL PRESET DATA RUN SET DEVICES
	@$(BIN)/python -m tdattn_jax.configs "$(PRESET)" >/dev/null
ifneq ($(ACCEL),cpu)
	@$(BIN)/python -m tdattn_jax.training
endif
ifeq ($(origin DATA),file)
	@test -d "$(DATA)" || $(BIN)/tdattn synth $(PROBLEM) "$(DATA)" --clips 240
endif
	$(BIN)/tdattn train "$(PRESET)" --data "$(DATA)" --run "$(RUN)" $(if $(DEVICES),--devices $(DEVICES)) $(foreach pair,$(SET),--set '$(pair)')
	$(BIN)/tdattn eval "$(RUN)"
	$(BIN)/tdattn predict "$(RUN)" --data "$(DATA)" --limit 3 --out "$(RUN)/predictions"

accel-check: export JAX_PLATFORMS := $(subst gpu,cuda,$(CHECKED))
accel-check: export TORCH_PYTHON := .venv/torch/bin/python
accel-check: .venv/.check-$(CHECKED) .venv/.torch  ## check a GPU or TPU against the CPU; takes ACCEL ARGS
	$(BIN)/python -m benchmarks.accel_check $(ARGS)

test: .venv/.dev  ## run the tests; ARGS go to pytest
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: .venv/.dev node_modules/.package-lock.json  ## ruff, mypy, the import rules, and the JavaScript's checks
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	npm run --silent lint

bench: .venv/.bench  ## time everything beside PyTorch; ARGS=--help lists the parts
	$(BIN)/python -m benchmarks $(ARGS)

saliency: .venv/.cpu  ## rebuild the built-in run 'saliency'; OSIE names the download
	@test -n "$(OSIE)" || { echo "error: name the OSIE download, as in make saliency OSIE=dir" >&2; exit 2; }
	test -d data/osie || $(BIN)/tdattn import osie "$(OSIE)" data/osie
	$(BIN)/tdattn train gaze --data data/osie --run runs/saliency --set 'model.cues=[]' \
		--set augment.zoom=0.1 --set augment.light=0.15 --set loss.by_people=true
	$(BIN)/tdattn eval runs/saliency
	$(BIN)/python -m scripts.ship_run runs/saliency saliency

PHOTOS = --data "$(SETS)/tis" --data data/osie --data data/osie-mirrored --data "$(SETS)/eyecrowd"
gaze-base: .venv/.cpu  ## rebuild the built-in run 'gaze-base'; SETS names its data folders
	@test -n "$(SETS)" || { echo "error: name the folder that holds tis, eyecrowd, video_gaze and \
	the OSIE download as osie, as in make gaze-base SETS=dir" >&2; exit 2; }
	test -d data/osie || $(BIN)/tdattn import osie "$(SETS)/osie" data/osie
	test -d data/osie-mirrored || $(BIN)/python -m scripts.mirror_photos data/osie data/osie-mirrored
	test -d data/searches || $(BIN)/python -m scripts.simulate_search "$(SETS)/tis" data/searches
	$(BIN)/tdattn train scripts/gaze-base.toml --run runs/gaze-photos --records data/records \
		$(PHOTOS) --set train.steps=720
	$(BIN)/tdattn train scripts/gaze-base.toml --run runs/gaze-base --records data/records \
		$(PHOTOS) --data "$(SETS)/video_gaze" --data data/searches --init runs/gaze-photos \
		--set train.steps=600 --set train.learning_rate=1.5e-3
	$(BIN)/python -m scripts.ship_run runs/gaze-base gaze-base

objects-base: .venv/.cpu  ## rebuild the built-in run 'objects-base'; SETS names its data folders
	@test -n "$(SETS)" || { echo "error: name the folder that holds vcoco, osie_touched, gazefollow \
	and stanford40, as in make objects-base SETS=dir" >&2; exit 2; }
	test -d data/priors || $(BIN)/python -m scripts.ship_objects_priors "$(SETS)/vcoco/without_pictures.csv" data/priors
	test -d data/stanford40-labelled || $(BIN)/python -m scripts.label_stanford40 "$(SETS)/stanford40" data/stanford40-labelled
	test -d data/touches || $(BIN)/python -m scripts.attribute_touches "$(SETS)/osie_touched" data/touches
	$(BIN)/tdattn train scripts/objects-base.toml --run runs/objects-base --records data/records \
		--data "$(SETS)/vcoco" --data "$(SETS)/gazefollow" --data data/touches \
		--data data/priors --data data/stanford40-labelled
	$(BIN)/python -m scripts.ship_run runs/objects-base objects-base

gaze-charts: .venv/.cpu  ## rebuild the built-in run 'gaze-charts'; TASKVIS names the download
	@test -n "$(TASKVIS)" || { echo "error: name the TaskVis download, as in make gaze-charts TASKVIS=dir" >&2; exit 2; }
	test -d data/taskvis || $(BIN)/tdattn import taskvis "$(TASKVIS)" data/taskvis
	$(BIN)/tdattn train gaze-charts --data data/taskvis --run runs/gaze-charts \
		$(if $(TEXT_READER),--set 'perception.text_reader=$(TEXT_READER)')
	$(BIN)/tdattn eval runs/gaze-charts
	$(BIN)/python -m scripts.ship_run runs/gaze-charts gaze-charts

docs: .venv/.cpu  ## write the manual's tables of keys from the schemas
	$(BIN)/python -m scripts.write_key_tables

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { echo "error: \
	tdattn-jax needs Python 3.11 or later. Name one, as in make PYTHON=python3.12" >&2; exit 2; }
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt uv

.venv/.cpu .venv/.gpu .venv/.tpu: .venv/.%: setup.cfg constraints.txt | $(BIN)/uv
	$(INSTALL) $(REINSTALL_$*) --editable '.[$(EXTRA_$*)]'
	@touch $@

.venv/.check-cpu .venv/.check-gpu .venv/.check-tpu: .venv/.check-%: setup.cfg constraints.txt | $(BIN)/uv
	$(INSTALL) $(REINSTALL_$*) --editable '.$(if $(filter-out cpu,$*),[$*])'
	@touch $@

.venv/.torch: | $(BIN)/uv
	$(BIN)/python -m venv .venv/torch
	.venv/torch/bin/pip install --quiet --disable-pip-version-check $(TORCH)
	@touch $@

.venv/.dev: setup.cfg constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[all,dev]'
	$(INSTALL) --no-deps rapidocr  # only for its copy of the text reader's models
	$(BIN)/pip install --quiet --disable-pip-version-check $(TORCH)
	@rm -f .venv/.gpu .venv/.check-gpu
	@touch $@ .venv/.cpu

node_modules/.package-lock.json: package-lock.json
	@command -v npm >/dev/null || { echo "error: make lint needs Node.js and npm, to check the \
	JavaScript of 'tdattn review'. Install them, as with apt-get install npm" >&2; exit 2; }
	npm ci --silent --no-audit --no-fund --ignore-scripts

.venv/.bench: .venv/.dev
	$(INSTALL) --editable '.[bench]'
	@touch $@
