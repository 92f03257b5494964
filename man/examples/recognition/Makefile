# Recognising sequences.  The three sources give the same values equally often, and differ only in
# their order.  Trains a model on each, and counts which model claims each of some new sequences.
SHELL = bash -o pipefail
CLASSES = rising falling resting
LENGTH = 30
MODELS = $(CLASSES:%=out/%.model)
VERDICTS = $(CLASSES:%=out/%.verdicts)
MADE = $(MODELS) $(VERDICTS) out/confusion.txt

all: out/confusion.txt
	@matfmt $<

out/%.model: %.mc
	mcgen -n 5000 -s 1 $< | thsom-train -q >$@

out/%.verdicts: %.mc $(MODELS)
	mcgen -n $(LENGTH) --sequences 100 -s 2 $< | thsom-predict --classify $(MODELS) >$@

out/confusion.txt: $(VERDICTS)
	echo source $(CLASSES) >$@
	for source in $(CLASSES); do \
		echo $$source $$(for model in $(MODELS); do grep -c "^$$model " out/$$source.verdicts; done); \
	done >>$@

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
