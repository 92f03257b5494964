# Watching a stream for surprises.  A model of a healthy pump raises an alarm at a reading that it
# has never seen, and also at an ordinary reading that comes out of turn.
SHELL = bash
.SHELLFLAGS = -o pipefail -ec
THRESHOLD = 9

# For a live recording, replace this by `tail -f FILE`: each row is answered as it arrives.
# Here row 300 is a spike in pressure, and from row 800 the pump starts without priming.
SOURCE = mcgen -n 1000 -s 2 --with-state pump.mc | \
	awk 'NR == 300 { $$2 += 2 } NR < 800 || $$1 != 1 { print $$2, $$3 }'

watch: model
	@$(SOURCE) | thsom-predict -d 1 -p surprise,input $< | \
		awk '$$1 > $(THRESHOLD) { print "row " NR ": surprise " $$1 " at " $$2, $$3; fflush() }'

model: pump.mc
	mcgen -n 50000 $< | thsom-train -q >$@

clean:
	rm -f model

.PHONY: watch clean
.DELETE_ON_ERROR:
