# The paper's tables and figures, by the paper's methods, from any line-aligned corpus.
#
#   make DATA=folder LANGS='en de fr cs' [PRESET=small] [TOKENS=6000000] [SIZE=6000] [TRAIN_OPTIONS='-j 1']
#
# DATA holds train.*, val.* and test.* in each language, and the first of LANGS is the hub. Where
# train-noisy.LANG exists it is used. ROWS=FILE names training rows instead, for a corpus that is not
# multi-parallel. Goals: table3 table5 table7 table9 table10 table11 figures.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:

DATA ?= $(error Set DATA to the folder that holds train.*, val.* and test.*)
LANGS ?= en de fr cs
PRESET ?= small
TOKENS ?= 6000000
SIZE ?= 6000
BEAMS ?= 1,2,5,10,20
TEST_LINES ?= 1000000
FIGURE_LINES ?= 200
SYSTEMS ?= s-enc-t-dec no-residual t-enc
OUT ?= out
ROWS ?= $(OUT)/paired.tsv

HERE := $(dir $(firstword $(MAKEFILE_LIST)))
HUB := $(firstword $(LANGS))
OTHERS := $(wordlist 2,1000,$(LANGS))
WAYS := $(foreach other,$(OTHERS),$(HUB).$(other) $(other).$(HUB))
TABLES := table3 table5 table7 table9 table10 table11
part = $(word $1,$(subst ., ,$2))

SYSTEM.t-enc := --tags t-enc
SYSTEM.s-enc-t-dec := --tags s-enc-t-dec
SYSTEM.no-residual := --tags s-enc-t-dec --drop-residual
KEEP.no-copy := --keep source-misalign --keep wrong-target
KEEP.no-misalign := --keep source-copy --keep wrong-target
DECODING.mask := --mask-rule seen
TRAIN = zst train --no-bridge --no-kinship --norm post --preset $(PRESET) --overwrite $(TRAIN_OPTIONS)
reports = $(foreach system,$1,$(foreach data,$2,$(foreach decoding,$3,$(OUT)/$(system).$(data).$(decoding).report)))
head = $(foreach language,$(LANGS),$(language)=<(head -n $1 $(DATA)/test.$(language)))

.PHONY: all figures $(TABLES)
all: $(TABLES) figures
$(TABLES): table%: $(OUT)/table%.tsv
	@echo "Table $*"; cat $<
figures: $(foreach name,beam confidence mass rates,$(OUT)/$(name).png)

# Corpora: raw, clean, no-copy and no-misalign.
$(OUT)/paired.tsv: $(foreach language,$(LANGS),$(firstword $(wildcard $(DATA)/train-noisy.$(language)) $(DATA)/train.$(language)))
	mkdir -p $(@D); zst pair $^ > $@
$(OUT)/valid.tsv: $(addprefix $(DATA)/val.,$(LANGS))
	mkdir -p $(@D); zst pair $^ > $@
$(OUT)/test.tsv: $(addprefix $(DATA)/test.,$(LANGS))
	mkdir -p $(@D); zst pair --all $(call head,$(TEST_LINES)) > $@
$(OUT)/figures.tsv: $(addprefix $(DATA)/test.,$(LANGS))
	mkdir -p $(@D); zst pair --all $(call head,$(FIGURE_LINES)) > $@
$(OUT)/raw.rows: $(ROWS)
	mkdir -p $(@D); gzip -cdf $< > $@
$(OUT)/%.rows: $(OUT)/raw.rows
	zst denoise --detector langid --side target $(KEEP.$*) --report $(OUT)/$*.noise $< > $@
$(OUT)/%.vocab: $(OUT)/%.rows
	zst build-vocab --size $(SIZE) $< > $@

# Models, named SYSTEM.CORPUS, and their reports, named SYSTEM.CORPUS.DECODING.
$(OUT)/models/%/model.json: $(OUT)/$$(call part,2,$$*).rows $(OUT)/$$(call part,2,$$*).vocab $(OUT)/valid.tsv
	$(TRAIN) $(SYSTEM.$(call part,1,$*)) --train-tokens $(TOKENS) --vocab $(word 2,$^) --valid $(word 3,$^) \
	  -o $(@D) $< > /dev/null
	touch $@
$(OUT)/%.out: $(OUT)/models/$$(basename $$*)/model.json $(OUT)/test.tsv
	zst translate -m $(<D) --keep-loops $(DECODING$(suffix $*)) $(OUT)/test.tsv > $@
$(OUT)/%.report: $(OUT)/%.out
	zst score-otr --detector langid --supervised $(HUB) $< > $@

# A bilingual model gets the share of the budget that its direction has in a multilingual one.
ONE_WAY = awk -F'\t' -v OFS='\t' -v way=$* '$$1 "." $$2 == way; $$2 "." $$1 == way { print $$2, $$1, $$4, $$3 }'
$(OUT)/bilingual/%/model.json: $(OUT)/raw.rows $(OUT)/raw.vocab $(OUT)/valid.tsv
	$(ONE_WAY) $< | $(TRAIN) --one-way --train-tokens $$(( $(TOKENS) / $(words $(WAYS)) )) --vocab $(word 2,$^) \
	  --valid <($(ONE_WAY) $(word 3,$^)) -o $(@D) > /dev/null
	touch $@
$(OUT)/bilingual/%.part: $(OUT)/bilingual/%/model.json $(OUT)/test.tsv
	awk -F'\t' '$$1 "." $$2 == "$*"' $(OUT)/test.tsv | zst translate -m $(<D) --keep-loops > $@
$(OUT)/bilingual.raw.plain.out: $(foreach way,$(WAYS),$(OUT)/bilingual/$(way).part)
	cat $^ > $@

$(OUT)/table3.tsv: $(OUT)/t-enc.raw.plain.report
$(OUT)/table5.tsv $(OUT)/table7.tsv: $(call reports,$(SYSTEMS),raw clean,plain mask)
$(OUT)/table9.tsv: $(call reports,t-enc,raw no-misalign no-copy clean,plain)
$(OUT)/table11.tsv: $(call reports,bilingual $(SYSTEMS),raw,plain)
$(OUT)/table3.tsv $(OUT)/table5.tsv $(OUT)/table7.tsv $(OUT)/table9.tsv $(OUT)/table11.tsv: $(OUT)/table%.tsv:
	python3 $(HERE)tables.py $* $(HUB) $^ > $@
$(OUT)/table10.tsv: $(patsubst %.report,%.out,$(call reports,t-enc,raw clean,plain mask))
	cd $(OUT); zst analyze split --detector langid --supervised $(HUB) --plot split.png $(^F) | \
	  awk -F'\t' 'NR == 1 || $$2 == "zero-shot"' > $(@F)

ANALYZE = cd $(OUT)/models; zst analyze $* -m t-enc.raw -m t-enc.clean --mask-rule seen --plot ../$*.png
$(OUT)/beam.png: ANALYZE += --detector langid --beams $(BEAMS)
$(OUT)/%.png: $(OUT)/models/t-enc.raw/model.json $(OUT)/models/t-enc.clean/model.json $(OUT)/figures.tsv
	$(ANALYZE) ../figures.tsv > ../$*.tsv
$(OUT)/rates.png: $(OUT)/t-enc.raw.plain.out
	zst score-otr --detector langid --plot $@ $< > /dev/null
