//go:build !amd64 && !arm64

package kernel

func listAssemblySets() []*Set { return nil }
