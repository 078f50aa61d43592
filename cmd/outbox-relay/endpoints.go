package main

type endpointsCmd struct {
	Add    endpointsAddCmd    `cmd:"" help:"Store an endpoint, which gets the events committed from now on."`
	List   endpointsListCmd   `cmd:"" help:"List endpoints."`
	Show   endpointsShowCmd   `cmd:"" help:"Show an endpoint's state, settings and unfinished work."`
	Update endpointsUpdateCmd `cmd:"" help:"Change some of an endpoint's settings."`
	Pause  endpointsPauseCmd  `cmd:"" help:"Have an endpoint collect its deliveries."`
	Resume endpointsResumeCmd `cmd:"" help:"Send again to a paused or disabled endpoint."`
	Rotate endpointsRotateCmd `cmd:"" help:"Give an endpoint a new secret, with a grace period for the old one."`
	Test   endpointsTestCmd   `cmd:"" help:"Send one signed request, and show the answer."`
	Remove endpointsRemoveCmd `cmd:"" help:"Delete an endpoint and its unfinished deliveries."`
	Import endpointsImportCmd `cmd:"" help:"Add or update endpoints from JSON lines on standard input."`
}

func newEndpointsCmd() endpointsCmd {
	return endpointsCmd{
		Add:    endpointsAddCmd{settingFlags: newSettingFlags()},
		Update: endpointsUpdateCmd{settingFlags: newSettingFlags()},
		Rotate: endpointsRotateCmd{settingFlags: newSettingFlags("secret")},
	}
}

// endpointArg is the first argument of each command that works on one endpoint.
type endpointArg struct {
	Name string `arg:"" help:"The endpoint's name."`
}
