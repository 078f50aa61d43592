package pgtemp

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// nobody is the conventional unprivileged id. initdb needs it to have a name.
const nobody = 65534

// owner is the user that Postgres runs as: ourselves, unless we are root,
// which Postgres refuses.
type owner struct {
	credential *syscall.Credential // nil for ourselves
}

func chooseOwner() owner {
	if os.Geteuid() != 0 {
		return owner{}
	}
	credential := &syscall.Credential{Uid: nobody, Gid: nobody}
	// macOS numbers it differently.
	if u, err := user.Lookup("nobody"); err == nil {
		uid, uidErr := strconv.Atoi(u.Uid)
		gid, gidErr := strconv.Atoi(u.Gid)
		if uidErr == nil && gidErr == nil {
			credential.Uid, credential.Gid = uint32(uid), uint32(gid)
		}
	}
	return owner{credential}
}

func (o owner) isSelf() bool { return o.credential == nil }

func (o owner) uid() int {
	if o.isSelf() {
		return os.Geteuid()
	}
	return int(o.credential.Uid)
}

// take gives the owner a file or a whole tree.
func (o owner) take(root string) error {
	if o.isSelf() {
		return nil
	}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, int(o.credential.Uid), int(o.credential.Gid))
	})
}

// makeTempDir makes a directory that only the owner can enter.
func (o owner) makeTempDir() (string, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	if parent, err = filepath.EvalSymlinks(parent); err != nil {
		return "", err
	}
	// Root's TMPDIR is often private, and it is not ours to open up.
	if !o.isSelf() && !openToAll(parent) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "outbox-relay-postgres-")
	if err != nil {
		return "", err
	}
	return dir, o.take(dir)
}

func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	return dir == "/" || openToAll(filepath.Dir(dir))
}
