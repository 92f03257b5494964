# Training on many files at once.  A first model comes from one shard.  Each round then takes every
# shard through it separately, and pools the parts: exactly what one pass over them all would give.
#
#   make -j                  on this machine's cores
#   make with-parallel       the same by GNU parallel; add HOSTS=a,b to spread it over machines
#
# Set SHARDS to your own files in this folder.
SHARDS = shard1.txt shard2.txt shard3.txt shard4.txt
REMOTE = $(if $(HOSTS),--sshlogin $(HOSTS) --basefile $< --transferfile {} --cleanup)

all: round2.model
	@thsom-extract -d 3 $<

with-parallel: parallel2.model
	@thsom-extract -d 3 $<

shard%.txt: source.mc
	mcgen -n 20000 -s $* $< >$@

round0.model parallel0.model: $(firstword $(SHARDS))
	thsom-train -q -k 3 $< >$@

# $(call round,THIS,BEFORE)
define round
%.round$1: round$2.model %
	thsom-train -q -j 1 --part $$^ >$$@

round$1.model: $(SHARDS:=.round$1)
	thsom-train -q --merge $$^ >$$@

parallel$1.model: parallel$2.model $(SHARDS)
	parallel $$(REMOTE) --results {}.parallel$1 thsom-train -q -j 1 --part $$< ::: $(SHARDS) >/dev/null
	thsom-train -q --merge $(SHARDS:=.parallel$1) >$$@
endef

$(eval $(call round,1,0))
$(eval $(call round,2,1))

clean:
	rm -f shard?.txt *.model *.round? *.parallel?*

.PHONY: all with-parallel clean
.SECONDARY:
.DELETE_ON_ERROR:
