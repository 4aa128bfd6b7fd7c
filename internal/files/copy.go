package files

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
)

// CopyFile creates destination, and its directories, with the content and the permissions of source.
func CopyFile(destination, source string) error {
	input, err := os.Open(source)
	if err != nil {
		return err
	}
	defer input.Close() //nolint:errcheck // read-only
	info, err := input.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(destination), 0o777); err != nil {
		return WrapWriteError(destination, err)
	}
	output, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return WrapWriteError(destination, err)
	}
	_, err = io.Copy(output, input)
	return WrapWriteError(destination, cmp.Or(err, output.Close()))
}
