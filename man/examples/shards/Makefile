# Training on many files at once.  A first model comes from one shard.  Each round then takes every
# shard through it separately, and pools the parts: exactly what one pass over them all would give.
#
#   make -j                  on this machine's cores
#   make with-parallel       the same by GNU parallel; add HOSTS=a,b to spread it over machines
#
# Set SHARDS to your own files.  They are only read.
SHELL = bash -o pipefail
SAMPLES = out/sample1.txt out/sample2.txt out/sample3.txt out/sample4.txt
SHARDS = $(SAMPLES)
parts = $(foreach number,$(shell seq $(words $(SHARDS))),out/$(number).$1)
MADE = $(SAMPLES) $(foreach r,0 1 2,out/round$r.model out/parallel$r.model) \
	$(foreach r,1 2,$(call parts,round$r) $(foreach end,$r $r.err $r.seq,$(call parts,parallel$(end))))

# Each host works on copies in a temporary folder, which a path from outside this one would escape.
REMOTE = $(if $(filter /% ../%,$(SHARDS)),$(error with HOSTS, the shards must be under this folder)) \
	--sshlogin $(HOSTS) --workdir ... --transferfile $< --transferfile {} --cleanup

all: out/round2.model
	@thsom-extract -d 3 $<

with-parallel: out/parallel2.model
	@thsom-extract -d 3 $<

$(SAMPLES): out/sample%.txt: source.mc
	mcgen -n 20000 -s $* $< >$@

out/round0.model out/parallel0.model: $(firstword $(SHARDS))
	thsom-train -q -k 3 $< >$@

# $(call round,THIS,BEFORE)
define round
out/%.round$1: out/round$2.model $(SHARDS)
	thsom-train -q -j 1 --part $$< $$(word $$*,$(SHARDS)) >$$@

out/round$1.model: $(call parts,round$1)
	thsom-train -q --merge $(call parts,round$1) >$$@

out/parallel$1.model: out/parallel$2.model $(SHARDS)
	parallel $$(if $(HOSTS),$$(REMOTE)) --results 'out/{#}.parallel$1' \
		thsom-train -q -j 1 --part $$< ::: $(SHARDS) >/dev/null
	thsom-train -q --merge $(call parts,parallel$1) >$$@
endef

$(eval $(call round,1,0))
$(eval $(call round,2,1))

# Results go in out/, and are made again when a setting changes.  A folder of that name without
# this mark is someone else's, and stops the run.
export SETTINGS = $(MAKEOVERRIDES)
$(MADE): Makefile out/.settings
out/.settings: always
	@test -e $@ || mkdir out
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" >$@

clean:
	test ! -e out/.settings || { rm -f $(MADE) out/.settings; rmdir out || touch out/.settings; }

.PHONY: all with-parallel always clean
.DELETE_ON_ERROR:
