# Sinhala, Tamil and English in all six directions: the word model, the phrase model and a neural model, and
# the phrase model through English.
#
#   make DATA=path/to/lanka [PRESET=small] [TOKENS=4000000] [TRAIN_OPTIONS='-j 1']
#
# DATA holds train.*, val.* and test.* in en, si and ta.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all

DATA ?= $(error Set DATA to the folder that holds train.si)
PRESET ?= small
TOKENS ?= 4000000
OUT ?= out
SYSTEMS := word phrase pivot neural

all: $(SYSTEMS:%=$(OUT)/%.report)
	@printf 'system\tdirection\tbleu\tchrf\n'
	@for name in $(SYSTEMS); do \
	   awk -F'\t' -v OFS='\t' -v name=$$name 'NR > 1 && $$1 $$2 !~ /\*/ { print name, $$1 "-" $$2, $$15, $$16 }' $(OUT)/$$name.report; \
	 done

# Each pair once, since a model learns a row in both directions.
$(OUT)/train.tsv $(OUT)/val.tsv: $(OUT)/%.tsv: $(DATA)/%.en $(DATA)/%.si $(DATA)/%.ta
	mkdir -p $(@D)
	{ zst pair $^; zst pair $(DATA)/$*.{si,ta}; } > $@

$(OUT)/test.tsv: $(addprefix $(DATA)/test.,en si ta)
	mkdir -p $(@D)
	zst pair --all $^ > $@

$(OUT)/word/model.json $(OUT)/phrase/model.json: $(OUT)/%/model.json: $(OUT)/train.tsv $(OUT)/val.tsv
	zst train-smt --model $* --valid $(OUT)/val.tsv -o $(@D) $<

$(OUT)/neural/model.json: $(OUT)/train.tsv $(OUT)/val.tsv
	zst build-vocab --size 3000 $< > $(OUT)/vocab.tsv
	zst train --preset $(PRESET) --train-tokens $(TOKENS) --vocab $(OUT)/vocab.tsv --valid $(OUT)/val.tsv \
	  --overwrite $(TRAIN_OPTIONS) -o $(@D) $< > $(OUT)/neural.log
	touch $@

$(OUT)/pivot.report: $(OUT)/phrase/model.json $(OUT)/test.tsv
	awk -F'\t' '$$1 != "en" && $$2 != "en"' $(OUT)/test.tsv | zst translate -m $(<D) --pivot en | zst score-otr > $@

$(OUT)/%.report: $(OUT)/%/model.json $(OUT)/test.tsv
	zst translate -m $(<D) --mask $(OUT)/test.tsv | zst score-otr > $@
