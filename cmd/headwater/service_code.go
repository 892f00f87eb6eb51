package main

import (
	"path/filepath"

	"github.com/spf13/pflag"

	"headwater/engine/resource"
	child "headwater/engine/script"
	"headwater/engine/udf"
)

// runtimeFlags are the settings that `runtime install` and `doctor` share with the server.
var runtimeFlags = []string{"runtime-dir", "java-libraries", "python"}

func (s *settings) addCodeFlags(f *pflag.FlagSet) {
	s.code.Limits, s.code.PipeBytes = child.DefaultLimits, udf.DefaultPipeBytes
	f.Var((*byteSize)(&s.code.Limits.Memory), "code-memory", "the memory of each worker, command or shell job with its children, a `size`; 0 is no limit")
	f.Var((*byteSize)(&s.code.Limits.Log), "code-log", "the most that a worker, command or shell job may print, a `size`; 0 is no limit")
	f.Var((*byteSize)(&s.code.PipeBytes), "code-rows", "the most that a user's table function or a TRANSFORM may give, a `size`")
	f.DurationVar(&s.code.Timeout, "code-timeout", udf.DefaultTimeout, "how long a function may take over a batch, or a TRANSFORM over a row")
	f.StringVar(&s.code.Runtimes.Dir, "runtime-dir", "", "the `folder` of the Java and Python runtimes, if not in the user's cache folder")
	f.StringVar(&s.code.Runtimes.JavaLibraries, "java-libraries", "", "a `folder` with the jars of odps-sdk-udf and odps-sdk-commons, so that none is fetched")
	f.StringVar(&s.code.Runtimes.Python, "python", "", "a Python 3 `interpreter` that has pyodps, so that no environment is made")
	f.BoolVar(&s.code.Runtimes.Manual, "no-runtime-install", false, "fail a job that needs a missing runtime, instead of installing it")
}

func (s *service) openUserCode() (err error) {
	if s.Resources, err = resource.Open(filepath.Join(s.dir, "resources"), s.Store, s.Catalog); err != nil {
		return err
	}
	if s.settings.code.Limits.Sandbox == nil {
		if err := s.settings.confineCode(s.dir); err != nil {
			return err
		}
	}
	code := s.settings.code
	code.Dir = filepath.Join(s.dir, "workers")
	if s.Workers, err = udf.NewPool(code); err != nil {
		return err
	}
	s.onClose(func() error { s.Workers.Close(); return nil })
	return nil
}

func (s *service) shellRunner() child.Shell {
	return child.Shell{Limits: s.settings.code.Limits, PlaceResources: s.Resources.Provide}
}
