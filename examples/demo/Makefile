# The whole pipeline on a synthetic corpus, with and without the remedies. It needs zst on the PATH.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: demo

OUT ?= out
TRAIN := zst train --preset tiny --valid $(OUT)/valid.tsv --overwrite -j 1
SHOW := awk -F'\t' '$$1 ~ /^(src_lang|supervised|zero-shot)$$/ { printf "%-12s%8s%11s%11s%8s%8s\n", \
	NR == 1 ? "" : $$1, $$4, $$5, $$6, $$15, $$16 }'

demo: $(OUT)/noisy.report $(OUT)/clean.report
	@echo; echo "The corpus is synthetic: these figures show the commands at work, and are not results."
	@echo; echo "Trained on the noisy rows, decoded without a mask:"; $(SHOW) $(OUT)/noisy.report
	@echo; echo "Denoised, bridged and masked:"; $(SHOW) $(OUT)/clean.report

$(OUT)/noisy.tsv: corpus.py
	python3 corpus.py $(OUT)
	zst pair $(OUT)/val.{en,de,fr,es} > $(OUT)/valid.tsv
	zst pair --all $(OUT)/test.{en,de,fr,es} > $(OUT)/test.tsv
	zst pair $(OUT)/train.{en,de,fr,es} > $@

$(OUT)/clean.tsv: $(OUT)/noisy.tsv
	zst denoise --rejected $(OUT)/noise.tsv $< > $@

$(OUT)/%.vocab: $(OUT)/%.tsv
	zst build-vocab --size 600 $< > $@

$(OUT)/noisy/model.json: TRAIN += --no-bridge
$(OUT)/%/model.json: $(OUT)/%.tsv $(OUT)/%.vocab
	$(TRAIN) --vocab $(OUT)/$*.vocab -o $(@D) $< > $(OUT)/$*.log

$(OUT)/clean.report: MASK := --mask
$(OUT)/%.report: $(OUT)/%/model.json
	zst translate -m $(<D) $(MASK) $(OUT)/test.tsv | zst score-otr -m $(<D) > $@
