# The paper's experiment, by its own rule: a 2x2 map learns a four-state chain from 200 rows.
# Prints one run beside the published one and the spread over many, and draws Figures 2 and 3.
SHELL = bash
.SHELLFLAGS = -o pipefail -ec
SEED = 1
SEEDS = 100
TRAIN = thsom-train -q --rule paper -g 2x2
FIGURES = figure2.gp figure3.gp $(if $(shell command -v gnuplot),figure2.svg figure3.svg)

all: W.txt M.txt T2.txt spread.txt $(FIGURES)
	@cat W.txt M.txt T2.txt spread.txt

walk: paper.mc
	mcgen -n 200 -s $(SEED) $< >$@

model: walk
	$(TRAIN) -s $(SEED) $< >$@

# Neurons have no numbers of their own, so ours take the published ones.
W.txt: BLOCK = S
M.txt: BLOCK = M
T2.txt: BLOCK = A
W.txt M.txt T2.txt: %.txt: model published.mc
	echo '$*: this run | published' >$@
	paste -d '|' <(thsom-extract -q --align published.mc -p $* model | matfmt -d 2 | sed 's/$$/  /') \
		<(matfmt -b $(BLOCK) -d 2 published.mc | sed 's/^/  /') >>$@
	echo >>$@

# A line for each seed: how far the farthest neuron is from its corner, and the largest error in T2.
errors: paper.mc
	for seed in $$(seq $(SEEDS)); do \
		mcgen -n 200 -s $$seed $< | $(TRAIN) -s $$seed >trial; \
		for pair in W:S T2:A; do \
			thsom-extract -q --align $< -p $${pair%:*} trial | \
				matfmt --diff <(matfmt -b $${pair#*:} $<) --tol 9; \
		done | paste -s; \
	done >$@
	rm trial

spread.txt: errors
	LC_ALL=C sort -g -k 2 $< | awk '{ found += $$1 < 0.5; e[NR] = $$2 } END { \
		printf "all four states found in %d of %d runs\n", found, NR; \
		printf "largest error in T2: best %.2f, median %.2f, worst %.2f (published: 0.04)\n", \
			e[1], e[int((NR + 1) / 2)], e[NR] }' >$@

figure2.gp: walk
	$(TRAIN) -s $(SEED) --snapshots 0,10,100,200 $< | thsom-extract -q -p gnuplot >$@

figure3.gp: model
	thsom-extract -q -p voronoi $< >$@

%.svg: %.gp
	gnuplot -e 'set terminal svg size 900,900 background "white"' $< >$@

clean:
	rm -f walk model errors *.txt *.gp *.svg

.PHONY: all clean
.DELETE_ON_ERROR:
