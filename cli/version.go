package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is set by the release build. Other builds report the module version that Go recorded.
var version string

func versionText() string {
	recorded := "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok {
		recorded = cmp.Or(info.Main.Version, recorded)
	}
	return fmt.Sprintf("%s (%s, %s/%s)", cmp.Or(version, recorded), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
