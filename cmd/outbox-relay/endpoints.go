package main

type endpointsCmd struct {
	Add    endpointsAddCmd    `cmd:"" help:"Store an endpoint, which gets the events committed from now on."`
	List   endpointsListCmd   `cmd:"" help:"List endpoints."`
	Show   endpointsShowCmd   `cmd:"" help:"Show an endpoint's state, settings and unfinished work."`
	Pause  endpointsPauseCmd  `cmd:"" help:"Have an endpoint collect its deliveries."`
	Resume endpointsResumeCmd `cmd:"" help:"Send again to a paused or disabled endpoint."`
	Import endpointsImportCmd `cmd:"" help:"Add or update endpoints from JSON lines on standard input."`
}

func newEndpointsCmd() endpointsCmd {
	return endpointsCmd{Add: endpointsAddCmd{settingFlags: newSettingFlags()}}
}

// endpointArg is the first argument of each command that works on one endpoint.
type endpointArg struct {
	Name string `arg:"" help:"The endpoint's name."`
}
