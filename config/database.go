package config

// HasDatabase reports whether the environment names a database, rightly or
// not, so that a missing one can be reported together with Load's errors.
func HasDatabase(environ []string) bool {
	values := lookUpAll(environ)
	return values[prefix+"DATABASE_URL"] != "" || values[prefix+"DATABASE_URL"+fileSuffix] != ""
}
