# The paper's experiment, by its own rule: a 2x2 map learns a four-state chain from 200 rows.
# Prints one run beside the published one and the spread over many, and draws Figures 2 and 3.
SHELL = bash -o pipefail
SEED = 1
SEEDS = 100
TRAIN = thsom-train -q --rule paper -g 2x2
TABLES = out/W.txt out/M.txt out/T2.txt
FIGURES = out/figure2.gp out/figure3.gp $(if $(shell command -v gnuplot),out/figure2.svg out/figure3.svg)
MADE = out/walk out/model out/errors out/spread.txt $(TABLES) $(FIGURES)

all: $(MADE)
	@cat $(TABLES) out/spread.txt

out/walk: paper.mc
	mcgen -n 200 -s $(SEED) $< >$@

out/model: out/walk
	$(TRAIN) -s $(SEED) $< >$@

# Neurons have no numbers of their own, so ours take the published ones.
out/W.txt: BLOCK = S
out/M.txt: BLOCK = M
out/T2.txt: BLOCK = A
$(TABLES): out/%.txt: out/model published.mc
	echo '$*: this run | published' >$@
	thsom-extract -q --align published.mc -p $* $< | matfmt -d 2 | sed 's/$$/  /' | \
		paste -d '|' - <(matfmt -b $(BLOCK) -d 2 published.mc | sed 's/^/  /') >>$@
	echo >>$@

# A line for each seed: how far the farthest neuron is from its corner, and the largest error in T2.
out/errors: paper.mc
	for seed in $$(seq $(SEEDS)); do \
		model=$$(mcgen -n 200 -s $$seed $< | $(TRAIN) -s $$seed) || exit; \
		for pair in W:S T2:A; do \
			echo "$$model" | thsom-extract -q --align $< -p $${pair%:*} | \
				matfmt --diff <(matfmt -b $${pair#*:} $<) --tol 9 || exit; \
		done | paste -s - || exit; \
	done >$@

out/spread.txt: out/errors
	LC_ALL=C sort -g -k 2 $< | awk '{ found += $$1 < 0.5; e[NR] = $$2 } END { \
		printf "all four states found in %d of %d runs\n", found, NR; \
		printf "largest error in T2: best %.2f, median %.2f, worst %.2f (published: 0.04)\n", \
			e[1], e[int((NR + 1) / 2)], e[NR] }' >$@

out/figure2.gp: out/walk
	$(TRAIN) -s $(SEED) --snapshots 0,10,100,200 $< | thsom-extract -q -p gnuplot >$@

out/figure3.gp: out/model
	thsom-extract -q -p voronoi $< >$@

out/%.svg: out/%.gp
	gnuplot -e 'set terminal svg size 900,900 background "white"' $< >$@

# Results go in out/, and are made again when a setting changes.  A folder of that name without
# this mark is someone else's, and stops the run.
export SETTINGS = $(MAKEOVERRIDES)
$(MADE): Makefile out/.settings
out/.settings: always
	@test -e $@ || mkdir out
	@echo "$$SETTINGS" | cmp -s - $@ || echo "$$SETTINGS" >$@

clean:
	test ! -e out/.settings || { rm -f $(MADE) out/.settings; rmdir out || touch out/.settings; }

.PHONY: all always clean
.DELETE_ON_ERROR:
