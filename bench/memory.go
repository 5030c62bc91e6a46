package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/calhook/calhook/internal/testkit"
	"github.com/calhook/calhook/internal/vendors"
)

const (
	megabytesPerCore = 1769
	capPeriod        = 20 * time.Millisecond
	capMemory        = 10 * capPeriod // for the last process's overrun to be paid off
)

// capCPU makes a control group with Lambda's share of a core for that memory size.
func capCPU(megabytes int) (dir string, err error) {
	period := capPeriod.Microseconds()
	quota := period * int64(megabytes) / megabytesPerCore
	parent, settings := "/sys/fs/cgroup/cpu", [][2]string{{"cpu.cfs_period_us", fmt.Sprint(period)}, {"cpu.cfs_quota_us", fmt.Sprint(quota)}}
	if _, err := os.Stat(parent); err != nil { // version 2
		parent, settings = "/sys/fs/cgroup", [][2]string{{"cpu.max", fmt.Sprint(quota, period)}}
	}
	dir, err = os.MkdirTemp(parent, "calhook-bench")
	if err != nil {
		return "", err
	}
	for _, s := range settings {
		if err := os.WriteFile(filepath.Join(dir, s[0]), []byte(s[1]), 0o600); err != nil {
			return "", errors.Join(err, os.Remove(dir))
		}
	}
	return dir, nil
}

func memorySizes() {
	s := startServices()
	defer s.close()
	table("MemorySize", "Cold", "Warm, 2 KB", "Warm, 4 MiB", "Duration, 10 million")
	for _, megabytes := range []int{128, 256, 512, 1024} {
		dir, err := capCPU(megabytes)
		if err != nil {
			fmt.Println("\nNOT MEASURED: capping the CPU needs the right to make a control group:", err)
			return
		}
		c := calhook(vendors.Calberry)
		c.argv = append([]string{"sh", "-c", `echo $$ >"$0/cgroup.procs" && exec "$@"`, dir}, c.argv...)
		cold := repeat(sized(7, 1), func() float64 {
			time.Sleep(capMemory)
			return c.coldStart(s, twoKB)
		})
		p := c.start(s)
		p.accept(twoKB)
		warm := repeat(sized(50, 5), func() float64 { return p.accept(twoKB) })
		large := repeat(sized(3, 1), func() float64 { return p.accept(largest) })
		p.Stop()
		testkit.Must(0, os.Remove(dir))
		duration := 1e7 * gbSeconds(warm, megabytes) * lambdaTime.price
		row(megabytes, ms(median(cold)), ms(median(warm)), ms(median(large)), dollars(duration))
	}
}
