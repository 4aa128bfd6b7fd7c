package store

import "github.com/kballard/go-shellquote"

// parseFormat1Command migrates the origin of format 1, which recorded only the command
// "w2lab run SPEC [--set KEY=VALUE]... [--quick]".
func parseFormat1Command(command string) (origin Origin) {
	const specIndex = 2
	words, err := shellquote.Split(command)
	if err != nil || len(words) <= specIndex {
		return origin
	}
	origin.Argument = words[specIndex]
	for index := specIndex + 1; index < len(words); index++ {
		if words[index] == "--quick" {
			origin.Quick = true
		} else if words[index-1] == "--set" {
			origin.Set = append(origin.Set, words[index])
		}
	}
	return origin
}
