package main

import (
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"
)

type options struct {
	scenarios       []scenario
	sizes           []float64 // multiples of the usual
	rounds          int
	alone, latency  bool
	binary, against string
	timeout         time.Duration
}

func parseOptions(args []string) (options, error) {
	o := options{scenarios: scenarios, sizes: []float64{1, 10}}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.Func("scenarios", "the `names` to run, from: "+strings.Join(scenarioNames(), ", ")+" (default all)", o.setScenarios)
	flags.Func("size", "usual, ten, both, or a `multiple` of the usual size (default both)", o.setSize)
	flags.IntVar(&o.rounds, "rounds", 0, "rounds of every run (default 3 for most at the usual size, and else 1)")
	flags.BoolVar(&o.alone, "alone", false, "leave River out")
	flags.BoolVar(&o.latency, "latency", true, "add the steady runs that measure latency")
	flags.StringVar(&o.binary, "relay", "", "the `path` of a relay to measure, in place of building one")
	flags.StringVar(&o.against, "against", "", "the `path` of another build to compare with, in place of River")
	flags.DurationVar(&o.timeout, "timeout", 15*time.Minute, "the limit for one contender's round")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q: choose with -scenarios, or see -help", flags.Arg(0))
	case o.rounds < 0 || o.timeout <= 0:
		return o, fmt.Errorf("-rounds is %d and -timeout is %s: make them more than zero", o.rounds, o.timeout)
	}
	return o, nil
}

func (o *options) setScenarios(list string) error {
	o.scenarios = nil
	for name := range strings.SplitSeq(list, ",") {
		s, err := scenarioNamed(name)
		if err != nil {
			return err
		}
		o.scenarios = append(o.scenarios, s)
	}
	return nil
}

func (o *options) setSize(text string) error {
	if o.sizes = map[string][]float64{"usual": {1}, "ten": {10}, "both": {1, 10}}[strings.ToLower(text)]; o.sizes != nil {
		return nil
	}
	size, err := strconv.ParseFloat(text, 64)
	if o.sizes = []float64{size}; err != nil || !(size > 0 && size <= 1000) {
		return fmt.Errorf("%q is no size: give usual, ten, both, or a number above 0 and up to 1000", text)
	}
	return nil
}
