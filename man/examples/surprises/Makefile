# Watching a stream for surprises.  A model of a healthy pump raises an alarm at a reading that it
# has never seen, and also at an ordinary reading that comes out of turn.
SHELL = bash
.SHELLFLAGS = -o pipefail -ec
THRESHOLD = 9

# For a live recording, replace this by `tail -f FILE`: each row is answered as it arrives.
# Here row 300 is a spike in pressure, and at row 601 the pump jumps from idling to running.
SOURCE = { mcgen -n 590 -s 2 pump.mc; mcgen -n 10 --start 0 -s 3 pump.mc; \
	mcgen -n 400 --start 2 -s 4 pump.mc; } | awk 'NR == 300 { $$1 += 2 } 1'

watch: model
	@$(SOURCE) | thsom-predict -d 1 -p surprise,input $< | \
		awk '$$1 > $(THRESHOLD) { print "row " NR ": surprise " $$1 " at " $$2, $$3; fflush() }'

model: pump.mc
	mcgen -n 50000 $< | thsom-train -q >$@

clean:
	rm -f model

.PHONY: watch clean
.DELETE_ON_ERROR:
