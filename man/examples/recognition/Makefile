# Recognising sequences.  The three sources give the same values equally often, and differ only in
# their order.  Trains a model on each, and counts which model claims each of some new sequences.
SHELL = bash
.SHELLFLAGS = -o pipefail -ec
CLASSES = rising falling resting
LENGTH = 30
MODELS = $(CLASSES:=.model)

all: confusion.txt
	@matfmt $<

%.model: %.mc
	mcgen -n 5000 -s 1 $< | thsom-train -q >$@

%.verdicts: %.mc $(MODELS)
	mcgen -n $(LENGTH) --sequences 100 -s 2 $< | thsom-predict --classify $(MODELS) >$@

confusion.txt: $(CLASSES:=.verdicts)
	echo source $(CLASSES) >$@
	for source in $(CLASSES); do \
		echo $$source $$(for model in $(MODELS); do grep -c "^$$model " $$source.verdicts || :; done); \
	done >>$@

clean:
	rm -f *.model *.verdicts confusion.txt

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:
