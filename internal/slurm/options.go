package slurm

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An option is one command-line option of sbatch.
type option struct {
	name  string   // the long name, if this package knows the option
	value string   // empty if it has none
	words []string // the arguments that pass it to sbatch
}

func newOption(name, value string) option {
	return option{name: name, value: value, words: []string{"--" + name + "=" + value}}
}

// The tables below follow sbatch(1) of Slurm 22.05. Other options pass through unchanged.
var (
	longNames = map[byte]string{
		'a': "array", 'd': "dependency", 'D': "chdir", 'e': "error", 'F': "nodefile", 'h': "help", 'i': "input",
		'M': "clusters", 'o': "output", 'Q': "quiet", 'V': "version", 'W': "wait",
	}
	optionsWithValue = []string{
		"array", "bb", "bbf", "chdir", "clusters", "comment", "dependency", "error", "export", "export-file",
		"input", "job-name", "nodefile", "output", "wrap",
	}
	optionsWithoutValue = []string{
		"contiguous", "exclusive", "get-user-env", "help", "hold", "ignore-pbs", "nice", "no-kill", "no-requeue",
		"overcommit", "oversubscribe", "parsable", "propagate", "quiet", "reboot", "requeue", "spread-job",
		"test-only", "usage", "use-min-nodes", "verbose", "version", "wait",
	}
	// environmentOptions lists the variables that sbatch reads as options which concern only one of the two jobs.
	environmentOptions = [][2]string{{"SBATCH_ARRAY_INX", "array"}, {"SBATCH_OUTPUT", "output"}, {"SBATCH_ERROR", "error"}, {"SBATCH_WAIT", "wait"}}
)

const shortOptionsWithoutValue = "hHOQsvVW"

// parseOptions splits arguments as getopt_long does: long names may be abbreviated, short options may
// be combined, and a value may be attached or follow. Options from the environment come first.
func parseOptions(arguments []string) (options []option, err error) {
	for _, pair := range environmentOptions {
		if value := os.Getenv(pair[0]); value != "" && (pair[1] != "wait" || value != "0" && value != "no") {
			options = append(options, newOption(pair[1], value))
		}
	}
	for len(arguments) > 0 {
		var parsed []option
		switch argument := arguments[0]; {
		case len(argument) > 2 && strings.HasPrefix(argument, "--"):
			parsed, arguments, err = parseLongOption(argument, arguments[1:])
		case len(argument) > 1 && argument[0] == '-' && argument != "--":
			parsed, arguments, err = parseShortOptions(argument, arguments[1:])
		default:
			err = fmt.Errorf("%q is not an option of sbatch; w2lab supplies the script, so pass only options after --", argument)
		}
		if err != nil {
			return nil, err
		}
		options = append(options, parsed...)
	}
	return options, nil
}

func parseLongOption(argument string, following []string) (parsed []option, remaining []string, err error) {
	name, value, hasValue := strings.Cut(argument[2:], "=")
	result := option{name: expandAbbreviation(name), value: value, words: []string{argument}}
	requiresValue := slices.Contains(optionsWithValue, result.name)
	switch {
	case hasValue || slices.Contains(optionsWithoutValue, result.name):
	case len(following) > 0 && (requiresValue || !strings.HasPrefix(following[0], "-")):
		result.value, result.words = following[0], append(result.words, following[0])
		following = following[1:]
	case requiresValue:
		return nil, nil, fmt.Errorf("the sbatch option %s requires a value", argument)
	}
	return []option{result}, following, nil
}

// expandAbbreviation returns the one known long name that starts with name, and otherwise name.
func expandAbbreviation(name string) string {
	known := slices.Concat(optionsWithValue, optionsWithoutValue)
	matches := slices.DeleteFunc(known, func(candidate string) bool { return !strings.HasPrefix(candidate, name) })
	if len(matches) == 1 {
		return matches[0]
	}
	return name
}

func parseShortOptions(argument string, following []string) (parsed []option, remaining []string, err error) {
	for index := 1; index < len(argument); index++ {
		letter := argument[index]
		result := option{name: longNames[letter], words: []string{"-" + argument[index:index+1]}}
		if strings.IndexByte(shortOptionsWithoutValue, letter) >= 0 {
			parsed = append(parsed, result)
			continue
		}
		switch result.value = argument[index+1:]; {
		case result.value != "" || letter == 'k': // the value of -k is optional
			result.words[0] += result.value
		case len(following) == 0:
			return nil, nil, fmt.Errorf("the sbatch option -%c requires a value", letter)
		default:
			result.value, result.words = following[0], append(result.words, following[0])
			following = following[1:]
		}
		return append(parsed, result), following, nil
	}
	return parsed, following, nil
}

// routeOptions assigns each option to the array job, the gather job or both, or rejects it.
func (s *Submission) routeOptions(options []option) error {
	workingDirectory, err := os.Getwd()
	if err != nil {
		return err
	}
	logBase := workingDirectory
	for _, o := range options {
		if o.name == "chdir" {
			logBase = resolvePath(workingDirectory, o.value)
			s.LogLocation = logBase
		}
	}
	for _, o := range options {
		switch o.name {
		case "quiet", "parsable": // w2lab reads sbatch's output itself
		case "test-only":
			return fmt.Errorf("the sbatch option --test-only returns no job id for the gather job to depend on; use w2lab submit --dry-run")
		case "wrap", "help", "usage", "version":
			return fmt.Errorf("the sbatch option --%s would not submit w2lab's script; remove it", o.name)
		case "array":
			if err := validateArray(o.value, s.shardCount); err != nil {
				return err
			}
			s.Array.Arguments = append(s.Array.Arguments, "--array="+o.value)
		case "dependency": // the gather job inherits it through the array
			s.Array.Arguments = append(s.Array.Arguments, o.words...)
		case "clusters": // the gather job goes to the cluster that accepts the array
			s.Array.Arguments = append(s.Array.Arguments, o.words...)
			s.clusters = o.value
		case "wait": // on the array it would delay the gather job's submission, and a failed shard would prevent it
			s.Gather.Arguments = append(s.Gather.Arguments, "--wait")
			s.waits = true
		case "output", "error":
			if err := s.routeLogPattern(o, logBase); err != nil {
				return err
			}
		case "bbf", "chdir", "export-file", "input", "nodefile": // sbatch runs in another directory
			o = newOption(o.name, resolvePath(workingDirectory, o.value))
			fallthrough
		default:
			s.Array.Arguments = append(s.Array.Arguments, o.words...)
			s.Gather.Arguments = append(s.Gather.Arguments, o.words...)
		}
	}
	return nil
}

// routeLogPattern resolves the file name pattern of --output or --error against base. In the gather
// job, which has no array index, %a becomes "gather".
func (s *Submission) routeLogPattern(o option, base string) error {
	if o.value != os.DevNull && !perTaskSymbol.MatchString(strings.ReplaceAll(o.value, "%%", "")) {
		return fmt.Errorf("the sbatch option --%s=%s sends all shards to one file; put %%a or %%j in it, as in --%[1]s=shard-%%a.log", o.name, o.value)
	}
	if directory := filepath.Dir(o.value); !strings.Contains(directory, "%") {
		if _, err := os.Stat(resolvePath(base, directory)); err != nil {
			return fmt.Errorf("the sbatch option --%s=%s needs an existing directory: %w", o.name, o.value, err)
		}
	}
	pattern := resolvePath(strings.ReplaceAll(base, "%", "%%"), o.value)
	gatherPattern := patternSymbol.ReplaceAllStringFunc(pattern, func(symbol string) string {
		if strings.HasSuffix(symbol, "a") {
			return "gather"
		}
		return symbol
	})
	s.Array.Arguments = append(s.Array.Arguments, "--"+o.name+"="+pattern)
	s.Gather.Arguments = append(s.Gather.Arguments, "--"+o.name+"="+gatherPattern)
	if o.name == "output" {
		s.LogLocation = resolvePath(base, o.value)
	}
	return nil
}

func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}
