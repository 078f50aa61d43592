package config

// HasDatabase reports whether the environment names a database, rightly or
// not, so that a missing one can be reported together with Load's errors.
func HasDatabase(environ []string) bool {
	env := readEnvironment(environ)
	return env.has(prefix+"DATABASE_URL") || env.has(prefix+"DATABASE_URL"+fileSuffix)
}
