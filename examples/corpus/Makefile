# Clean a corpus of compressed shards, and add up their reports.
#
#   make -j 8 SHARDS=folder       one process for each folder/*.tsv.gz
#   make piped SHARDS=folder      all shards as one stream, which GNU parallel cuts up
#
# DENOISE takes further options. --dedupe would see only one shard or block at a time.
SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.PHONY: all piped

SHARDS ?= $(error Set SHARDS to a folder of .tsv.gz files)
OUT ?= out
BLOCK ?= 50M
INPUTS := $(sort $(wildcard $(SHARDS)/*.tsv.gz))
NAMES := $(patsubst %.tsv.gz,%,$(notdir $(or $(INPUTS),$(error $(SHARDS) has no .tsv.gz files))))

all: $(OUT)/report.tsv
piped: $(OUT)/piped/report.tsv

$(OUT)/report.tsv: $(NAMES:%=$(OUT)/shards/%.report)
	zst denoise --sum-reports $^ > $@

$(OUT)/shards/%.clean.tsv.gz $(OUT)/shards/%.noise.tsv.gz $(OUT)/shards/%.report: $(SHARDS)/%.tsv.gz
	mkdir -p $(@D)
	zst denoise -j 1 $(DENOISE) --rejected $(@D)/$*.noise.tsv.gz --report $(@D)/$*.report $< \
	  | gzip -1 > $(@D)/$*.clean.tsv.gz

# awk ends each shard's last row, which may lack its newline.
$(OUT)/piped/report.tsv: $(INPUTS)
	rm -rf $(@D) && mkdir -p $(@D)
	for shard in $^; do gzip -dc $$shard | awk 1; done \
	  | parallel --pipe --keep-order --block $(BLOCK) --halt now,fail=1 \
	      zst denoise -j 1 $(DENOISE) --rejected $(@D)/{#}.noise.tsv.gz --report $(@D)/{#}.report \
	  | gzip -1 > $(@D)/clean.tsv.gz
	zst denoise --sum-reports $(@D)/*.report > $@
