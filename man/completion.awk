# Turns a program's --help into its completion for bash: options by name, and files otherwise.
NR == 1 { program = $2 }

/^  (-., |    )--/ {
	if (sub(/,$/, "", $1))
		options = options " " $1 " " $2
	else
		options = options " " $1
}

END {
	name = "_" program
	gsub(/-/, "_", name)
	print name "() {"
	print "\tCOMPREPLY=()"
	print "\t[[ $2 != -* ]] || COMPREPLY=($(compgen -W '" options " ' -- \"$2\"))"
	print "}"
	print "complete -o default -F " name " " program
}
