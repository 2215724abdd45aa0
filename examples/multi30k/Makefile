# Denoise Multi30k, train on English to and from de, fr and cs, and test on all 12 directions.
#
#   make DATA=path/to/multi30k [TOKENS=6000000] [SEED=1] [PRESET=small] [SIZE=6000] [TRAIN_OPTIONS='-j 1']
#
# DATA holds train.en, train-noisy.{de,fr,cs}, and val.* and test.* in all four languages. THIRDS=1 gives each
# language its own third of the training lines, as in a corpus that is not multi-parallel. Give each corpus,
# preset and size its own OUT.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all

DATA ?= $(error Set DATA to the folder that holds train.en)
TOKENS ?= 6000000
SEED ?= 1
PRESET ?= small
SIZE ?= 6000
OUT ?= out
RUN := $(OUT)/$(TOKENS)-seed$(SEED)

DECODING.plain :=
DECODING.mask := --mask
DECODING.pivot := --mask --pivot en

all: $(RUN)/plain.report $(RUN)/mask.report $(RUN)/pivot.report
	@{ printf 'decoding\t'; head -1 $<; \
	   for name in plain mask pivot; do \
	     grep -E '^(supervised|zero-shot)' $(RUN)/$$name.report | sed "s/^/$$name\t/"; \
	   done; } | cut -f 1,2,5,14-17

$(OUT)/clean.tsv: $(DATA)/train.en $(addprefix $(DATA)/train-noisy.,de fr cs)
	mkdir -p $(@D)
	zst pair $^ $(if $(THIRDS),| awk '(NR - 1) % 3 == int((NR - 1) / 3) % 3') | \
	  zst denoise --rejected $(OUT)/noise.tsv --report $(OUT)/noise.report > $@

$(OUT)/valid.tsv: $(addprefix $(DATA)/val.,en de fr cs)
	mkdir -p $(@D)
	zst pair $^ > $@

$(OUT)/test.tsv: $(addprefix $(DATA)/test.,en de fr cs)
	mkdir -p $(@D)
	zst pair --all $^ > $@

$(OUT)/vocab.tsv: $(OUT)/clean.tsv
	zst build-vocab --size $(SIZE) $< > $@

# Precious, because an interrupted run resumes from the folder.
.PRECIOUS: $(RUN)/model/model.json
$(RUN)/model/model.json: $(OUT)/clean.tsv $(OUT)/vocab.tsv $(OUT)/valid.tsv
	mkdir -p $(RUN)
	zst train --vocab $(OUT)/vocab.tsv --valid $(OUT)/valid.tsv --preset $(PRESET) --train-tokens $(TOKENS) \
	  --seed $(SEED) --overwrite $(TRAIN_OPTIONS) -o $(@D) $< > $(RUN)/log.tsv
	touch $@

$(RUN)/%.tsv: $(RUN)/model/model.json $(OUT)/test.tsv
	zst translate -m $(<D) $(DECODING.$*) $(OUT)/test.tsv > $@

$(RUN)/%.report: $(RUN)/%.tsv
	zst score-otr -m $(RUN)/model $< > $@
