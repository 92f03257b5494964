# How the error of each rule grows with noise and falls with length.  Run it with `make -j`.
SHELL = bash -o pipefail
RULES = default paper
LENGTHS = 200 2000 20000
NOISES = 0.02 0.1 0.2 0.3 0.4
SEEDS = 1 2 3 4 5

default = -k 4
paper = --rule paper -g 2x2
POINTS = $(foreach r,$(RULES),$(foreach l,$(LENGTHS),$(NOISES:%=out/$r-$l-%)))
MADE = $(POINTS) out/errors.txt $(if $(shell command -v gnuplot),out/errors.svg)
part = $(word $1,$(subst -, ,$*))

all: $(MADE)
	@matfmt out/errors.txt

# The median over the seeds of the largest error in a transition probability.
$(POINTS): out/%: chain.mc
	@for seed in $(SEEDS); do \
		mcgen -n $(call part,2) --noise $(call part,3) -s $$seed $< | \
			thsom-train -q $($(call part,1)) -s $$seed | \
			thsom-extract -q --align $< -p A | matfmt --diff <(matfmt -b A $<) --tol 1 || exit; \
	done | LC_ALL=C sort -g | \
		awk '{ e[NR] = $$1 } END { printf "$(subst -, ,$*) %.3f\n", e[int((NR + 1) / 2)] }' >$@

out/errors.txt: $(POINTS)
	@{ echo rule rows noise error; cat $(POINTS); } >$@

out/errors.svg: errors.gp out/errors.txt
	gnuplot -e 'rules = "$(RULES)"; lengths = "$(LENGTHS)"' $< >$@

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
