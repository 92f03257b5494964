# Finds the examples in a manual page or in Markdown: blocks whose commands start with "$ ".
# Writes the commands of the Nth to N.sh, and the output shown for them to N.out.

function unescaped(text) {
	gsub(/\\&/, "", text)
	gsub(/\\-/, "-", text)
	gsub(/\\\(dq/, "\"", text)
	gsub(/\\\(aq/, "'", text)
	gsub(/\\e/, "\\", text)
	return text
}

/^\.Bd -literal|^\.Ed|^```/ {
	inside = /^```/ ? !inside : /^\.Bd/
	example = 0
	next
}

inside {
	line = FILENAME ~ /\.md$/ ? $0 : unescaped($0)
	command = sub(/^\$ /, "", line) || continued
	if (command && !example) {
		example = sprintf("%02d", ++count)
		printf "" >(example ".out")
	}
	if (example)
		print line >(example (command ? ".sh" : ".out"))
	continued = command && line ~ /[|\\]$/
}
